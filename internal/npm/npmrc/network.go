package npmrc

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
)

// Credentials are what the configuration holds for one URL.
type Credentials struct {
	// Authorization is the value of that header.
	Authorization     string
	CertFile, KeyFile string
	// Advice says what to look at if the server turns the credentials down. It holds no secret.
	Advice string
}

// Credentials returns those in u itself, or else those of the longest "//host/path/:" key that it falls under.
func (c *Config) Credentials(u *url.URL) (Credentials, bool) {
	if u.User != nil {
		password, _ := u.User.Password()
		return Credentials{
			Authorization: basic(u.User.Username(), password), Advice: "check the credentials in the URL",
		}, true
	}
	for prefix := "//" + hostKey(u) + u.EscapedPath(); len(prefix) > len("//"); {
		if found, ok := c.credentialsAt(prefix); ok {
			return found, true
		}
		if trimmed, ok := strings.CutSuffix(prefix, "/"); ok {
			prefix = trimmed
		} else {
			prefix = prefix[:strings.LastIndex(prefix, "/")+1]
		}
	}
	return Credentials{
		Advice: fmt.Sprintf("run `npm login`, or put //%s/:_authToken=TOKEN in .npmrc", hostKey(u)),
	}, false
}

func basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// hostKey leaves out the scheme's default port, as the URLs that npm compares do.
func hostKey(u *url.URL) string {
	port := ":443"
	if u.Scheme == "http" {
		port = ":80"
	}
	return strings.TrimSuffix(strings.ToLower(u.Host), port)
}

func (c *Config) credentialsAt(prefix string) (found Credentials, ok bool) {
	get := func(field string) string { return c.Get(prefix + ":" + field) }
	var field string
	if get("certfile") != "" && get("keyfile") != "" {
		field, found.CertFile, found.KeyFile = "certfile", c.resolve(get("certfile")), c.resolve(get("keyfile"))
	}
	switch {
	case get("_authToken") != "":
		field, found.Authorization = "_authToken", "Bearer "+get("_authToken")
	case strings.Contains(get("_auth"), ":"): // Yarn and Bun take the pair unencoded
		user, password, _ := strings.Cut(get("_auth"), ":")
		field, found.Authorization = "_auth", basic(user, password)
	case get("_auth") != "":
		field, found.Authorization = "_auth", "Basic "+get("_auth")
	case get("username") != "" && get("_password") != "":
		// A password that is not base64 is left for the server to refuse, with the advice below.
		password, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(get("_password"), "="))
		field, found.Authorization = "_password", basic(get("username"), string(password))
	}
	if field == "" {
		return found, false
	}
	_, origin := c.written(prefix + ":" + field)
	found.Advice = fmt.Sprintf("check its %s in %s", field, origin)
	if variable := unsetVariable(get(field)); variable != "" {
		found.Advice = fmt.Sprintf("set the variable %s, which %s uses", variable, origin)
	}
	return found, true
}

// Proxy chooses the proxy for a request. Unlike Go, npm makes no exception for loopback.
func (c *Config) Proxy(request *http.Request) (*url.URL, error) {
	address := cmp.Or(c.Get("https-proxy"), c.Get("proxy"), getenv("https_proxy"))
	if request.URL.Scheme == "http" {
		address = cmp.Or(address, getenv("http_proxy"))
	}
	if address == "" || address == "false" {
		return nil, nil
	}
	host := "." + strings.ToLower(request.URL.Hostname())
	exceptions := strings.ToLower(cmp.Or(c.Get("noproxy"), getenv("no_proxy")))
	for domain := range strings.FieldsSeq(strings.ReplaceAll(exceptions, ",", " ")) {
		if domain == "*" || strings.HasSuffix(host, "."+strings.TrimLeft(domain, "*.")) {
			return nil, nil
		}
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	proxy, err := url.Parse(address)
	if err != nil {
		return nil, fmt.Errorf("the proxy in .npmrc or in %s_PROXY is not a URL", strings.ToUpper(request.URL.Scheme))
	}
	return proxy, nil
}

func getenv(lower string) string {
	return cmp.Or(os.Getenv(lower), os.Getenv(strings.ToUpper(lower)))
}

// TLS returns the trusted roots and the client certificate for a connection.
func (c *Config) TLS(credentials Credentials) (*tls.Config, error) {
	roots, err := c.roots()
	if err != nil {
		return nil, err
	}
	config := &tls.Config{RootCAs: roots, InsecureSkipVerify: c.Get("strict-ssl") == "false"}
	var certificate tls.Certificate
	switch {
	case credentials.CertFile != "":
		public, errPublic := c.readFile(credentials.CertFile)
		private, errPrivate := c.readFile(credentials.KeyFile)
		if err = errors.Join(errPublic, errPrivate); err == nil {
			certificate, err = tls.X509KeyPair(public, private)
		}
	case c.Get("cert") != "" && c.Get("key") != "":
		certificate, err = tls.X509KeyPair([]byte(c.Get("cert")), []byte(c.Get("key")))
	default:
		return config, nil
	}
	if err != nil {
		return nil, fmt.Errorf("the client certificate in .npmrc cannot be used: %w", err)
	}
	config.Certificates = []tls.Certificate{certificate}
	return config, nil
}

// roots is nil for the system's own.
func (c *Config) roots() (*x509.CertPool, error) {
	key, certificates := "ca", []byte(c.Get("ca"))
	if name := c.path("cafile"); name != "" {
		var err error
		key = "cafile"
		if certificates, err = c.readFile(name); err != nil {
			return nil, c.invalid(key, "cannot be read: "+err.Error())
		}
	}
	if key == "cafile" || len(certificates) > 0 {
		pool := x509.NewCertPool()
		if !pool.AppendCertsFromPEM(certificates) {
			return nil, c.invalid(key, "holds no PEM certificate")
		}
		return pool, nil
	}
	extra, err := c.readText(os.Getenv("NODE_EXTRA_CA_CERTS"))
	if len(extra) == 0 {
		return nil, err
	}
	pool, err := x509.SystemCertPool()
	if err == nil {
		pool.AppendCertsFromPEM(extra)
	}
	return pool, err
}
