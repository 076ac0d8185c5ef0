package text

import (
	"net/url"
	"slices"
	"strings"
)

// minQuerySecret spares short query values, such as a region, which would blot out ordinary words.
const minQuerySecret = 12

// WithoutSecretsOf blots out of another program's message whatever in a URL may be a credential.
func WithoutSecretsOf(address, message string) string {
	u, err := url.Parse(address)
	if err != nil {
		return message
	}
	password, _ := u.User.Password()
	secrets := []string{password, u.RawQuery}
	if u.Scheme != "ssh" && password == "" {
		secrets = append(secrets, u.User.Username())
	} else if u.Scheme != "ssh" {
		secrets = append(secrets, u.User.String())
		message = strings.ReplaceAll(message, "//"+u.User.Username()+"@", "//")
	}
	for _, values := range u.Query() {
		secrets = append(secrets, slices.DeleteFunc(values, func(value string) bool {
			return len(value) < minQuerySecret
		})...)
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if secret != "" {
			message = strings.NewReplacer(secret, "***", url.QueryEscape(secret), "***").Replace(message)
		}
	}
	return message
}

var secretName = Pattern(
	`(?i)token|secret|passw|credential|cookie|authorization|keys?($|[_-])|auth$|(^|[_-])(pass|passphrase|pat)$|_pwd$`)

// NamesSecret says whether a variable or a header of this name is likely to hold a secret.
func NamesSecret(name string) bool { return secretName().MatchString(name) }
