package remote

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// The settings that several kinds have.
var (
	User     = source.Setting{Name: "user", Help: "User name, unless the location has one"}
	Password = source.Setting{Name: "password", Help: "Password, app password or access token", Secret: true}
	CA       = source.Setting{Name: "ca", Help: "PEM certificate to trust, for a server with a private one", Multiline: true}
)

// ParseURL reads a location that has one of the schemes. Its errors never quote
// the location, which might hold a password.
func ParseURL(location, example string, schemes ...string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(location))
	if err != nil || u.Hostname() == "" || !slices.Contains(schemes, u.Scheme) {
		return nil, model.Invalid.Errorf("the location must be a URL (%s), such as %s", strings.Join(schemes, ", "), example)
	}
	if _, has := u.User.Password(); has {
		return nil, model.Invalid.Errorf("the location holds a password, which would be stored and shown with it; give it as a secret")
	}
	if u.RawQuery != "" || u.Fragment != "" {
		return nil, model.Invalid.Errorf("the location cannot have a query or a fragment; write ? in a name as %%3F and # as %%23")
	}
	return u, nil
}

// UserOf returns the user name that the options or the location give.
func UserOf(cfg source.Config, u *url.URL) string {
	return cmp.Or(cfg.Options[User.Name], u.User.Username())
}

// Address returns a URL's host and port.
func Address(u *url.URL, defaultPort string) string {
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort))
}

// TLS returns a configuration that trusts the host's CA option if it has one,
// and otherwise the system's authorities.
func TLS(cfg source.Config) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if pem := cfg.Options[CA.Name]; pem != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(pem)) {
			return nil, model.Invalid.Errorf("the option %s must hold the text of a PEM certificate", CA.Name)
		}
	}
	return config, nil
}

// Number returns an option that is a number above zero, or its default.
func Number(cfg source.Config, option source.Setting, byDefault float64) (float64, error) {
	text := strings.TrimSpace(cfg.Options[option.Name])
	if text == "" {
		return byDefault, nil
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= 1e-3 && n <= 1e9 {
		return n, nil
	}
	return 0, model.Invalid.Errorf("the option %s must be a number above zero, not %.40q", option.Name, text)
}
