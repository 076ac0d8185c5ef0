package source_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"git-loopengine/ability/source"
	"git-loopengine/internal/testenv"
)

const token = "t0ken-0123456789"

func TestTokenGoesOnlyToItsRegistry(t *testing.T) {
	w := newWorld(t)
	private, public, storage := newRegistry(t, "1.0.0"), newRegistry(t), newRegistry(t, "1.0.0")
	private.intercept = func(out http.ResponseWriter, r *http.Request) bool {
		switch {
		case r.Header.Get("Authorization") != "Bearer "+token:
			http.Error(out, "bad token "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		case r.URL.Path == tarballPath:
			http.Redirect(out, r, storage.server.URL+tarballPath+"?signature="+token, http.StatusFound)
		default:
			return false
		}
		return true
	}
	private.Versions["1.0.0"].Dist["tarball"] += "?download=" + token
	scoped := []string{"registry=" + public.server.URL, "@acme:registry=" + private.server.URL}

	w.npmrc(scoped...)
	_ = w.refuses("@acme/orders", "401 Unauthorized; run `npm login`, or put "+private.key()+"_authToken=TOKEN")
	equal(t, len(private.asked()), 1)
	w.npmrc(append(scoped, private.key()+"_authToken=${ACME_TOKEN}")...)
	_ = w.refuses("@acme/orders", "set the variable ACME_TOKEN")
	t.Setenv("ACME_TOKEN", token+"-expired")
	w.keepsSecret(token, w.refuses("@acme/orders", "check its _authToken in"))
	t.Setenv("ACME_TOKEN", token)
	p := w.fetch("@acme/orders")
	w.keepsSecret(token, p.Pin, p.Origin)
	equal(t, storage.asked(), []string{tarballPath})
	equal(t, public.asked(), nil)
}

func TestSecretsInURLsAreUsedAndNotKept(t *testing.T) {
	w := newWorld(t)
	r := newRegistry(t, "1.0.0")
	t.Setenv("ACME_TOKEN", token)
	w.npmrc("registry=" + r.server.URL + "/${ACME_TOKEN}/")
	pin := w.fetch("@acme/orders").Pin
	w.keepsSecret(token, pin, w.refuses("@acme/other", "no such package"))
	w.clearCache()
	r.asked()
	w.pinned(pin)
	equal(t, r.asked()[0], "/"+token+packumentPath)

	r.intercept = func(_ http.ResponseWriter, request *http.Request) bool {
		_, password, _ := request.BasicAuth()
		equal(t, password+" "+request.URL.RawQuery, token+" sig="+token)
		return false
	}
	server := strings.Replace(r.server.URL, "//", "//me:"+token+"@", 1)
	p := w.fetch(server + tarballPath + "?sig=" + token)
	equal(t, p.Spec, r.server.URL+tarballPath)
	w.keepsSecret(token, p.Pin, p.Origin, p.Notes[0], w.refuses(server+"/gone.tgz?sig="+token, "404"))
}

func TestMirrorServesTarballsThatNameAnotherHost(t *testing.T) {
	w := newWorld(t)
	mirror, upstream := w.registry("1.0.0"), newRegistry(t, "1.0.0")
	mirror.Versions["1.0.0"].Dist["tarball"] = upstream.server.URL + tarballPath
	w.fetch("@acme/orders")
	equal(t, upstream.asked(), nil)
}

func TestProxy(t *testing.T) {
	w := newWorld(t)
	direct, proxy := newRegistry(t, "1.0.0"), newRegistry(t, "1.0.0")
	w.npmrc("registry="+direct.server.URL, "proxy="+proxy.server.URL)
	w.fetch("@acme/orders")
	equal(t, direct.asked(), nil)
	equal(t, proxy.asked(), []string{packumentPath, tarballPath})
}

func TestCertificates(t *testing.T) {
	w := newWorld(t)
	r := newRegistry(t)
	plain := r.server
	r.server = httptest.NewUnstartedServer(r)
	r.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	r.server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	r.server.StartTLS()
	defer r.server.Close()
	r.publish("1.0.0", orders("1.0.0"))
	key, err := x509.MarshalPKCS8PrivateKey(r.server.TLS.Certificates[0].PrivateKey)
	check(t, err)
	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.server.Certificate().Raw}))
	files{"ca.pem": authority,
		"key.pem": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))}.write(t, w.dir)
	configure := func(lines ...string) { w.npmrc(append(lines, "registry="+r.server.URL)...) }

	configure()
	_ = w.refuses("@acme/orders", "set cafile in .npmrc")
	for _, setting := range []string{"cafile=ca.pem", "ca[]=" + strconv.Quote(authority), "strict-ssl=false"} {
		configure(setting)
		w.fetch("@acme/orders")
	}

	r.intercept = func(_ http.ResponseWriter, request *http.Request) bool {
		return len(request.TLS.PeerCertificates) == 0
	}
	_ = w.refuses("@acme/orders", "did not answer with a list of versions")
	configure("cafile=ca.pem", r.key()+"certfile=ca.pem", r.key()+"keyfile=key.pem")
	w.fetch("@acme/orders")

	r.intercept = func(out http.ResponseWriter, request *http.Request) bool {
		http.Redirect(out, request, plain.URL, http.StatusFound)
		return true
	}
	_ = w.refuses("@acme/orders", "not encrypted")
}

func TestCutDownloadIsRetriedAndNeverCached(t *testing.T) {
	w := newWorld(t)
	r := w.registry("1.0.0")
	w.npmrc("registry="+r.server.URL, "fetch-retries=1")
	cuts := 3
	r.intercept = func(out http.ResponseWriter, request *http.Request) bool {
		if request.URL.Path != tarballPath || cuts == 0 {
			return false
		}
		cuts--
		tarball := r.Versions["1.0.0"].Tarball
		out.Header().Set("Content-Length", strconv.Itoa(len(tarball)))
		_, _ = out.Write(tarball[:len(tarball)/2])
		return true
	}
	_ = w.refuses("@acme/orders", "was cut short")
	equal(t, contents(t, w.fetch("@acme/orders")), orders("1.0.0"))
	equal(t, cuts, 0)
}

func stallingServer(t *testing.T) (url string, stall testenv.StallingServer) {
	stall = testenv.NewStallingServer()
	server := httptest.NewServer(stall)
	t.Cleanup(server.Close)
	return server.URL, stall
}

func TestStalledOrCancelledFetchLeavesNothingRunning(t *testing.T) {
	for _, prefix := range []string{"", "git+"} {
		w := newWorld(t)
		url, stall := stallingServer(t)
		t.Setenv("LOOPENGINE_FETCH_TIMEOUT", "")
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			<-stall.Arrived
			cancel()
		}()
		_, err := w.fetcher().Fetch(ctx, prefix+url+"/orders")
		equal(t, errors.Is(err, context.Canceled), true)
		<-stall.Left

		t.Setenv("LOOPENGINE_FETCH_TIMEOUT", "100ms")
		_ = w.refuses(prefix+url+"/orders", "nothing arrived for 100ms")
	}
}

// terminal ends the fetch once it has shown progress.
type terminal struct {
	shown  strings.Builder
	cancel func()
}

func (t *terminal) Write(data []byte) (int, error) {
	t.cancel()
	return t.shown.Write(data)
}

func TestLongFetchShowsProgressAndClearsIt(t *testing.T) {
	w := newWorld(t)
	url, _ := stallingServer(t)
	ctx, cancel := context.WithCancel(t.Context())
	screen := &terminal{cancel: cancel}
	f := source.NewFetcher(source.Options{Project: w.dir, Progress: screen})
	defer f.Close()
	_, _ = f.Fetch(ctx, url)
	equal(t, screen.shown.String(), "\rFetching... 0.0 MiB\r                    \r")
}
