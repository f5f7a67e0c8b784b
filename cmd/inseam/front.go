package main

import (
	"log/slog"
	"path/filepath"

	"github.com/spf13/pflag"
	"golang.org/x/crypto/acme"

	"inseam/api"
	"inseam/cmd/inseam/node"
	"inseam/storage/model"
)

const defaultListen = "127.0.0.1:7411"

// front is how a server is reached: its flags, and what check makes of them.
type front struct {
	listen, publicURL        string
	trustedProxies           []string
	certFile, keyFile        string
	automatic                bool
	acmeEmail, acmeDirectory string

	node.Front
}

func (f *front) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.listen, "listen", defaultListen, "the `address` to listen on; with --tls-auto, :443 by default")
	flags.StringVar(&f.publicURL, "public-url", "", "the `URL` at which clients reach this server")
	flags.StringSliceVar(&f.trustedProxies, "trusted-proxy", nil, "`addresses` or networks whose X-Forwarded-For counts, or none (default: loopback, given a public URL)")
	flags.StringVar(&f.certFile, "tls-cert", "", "serve TLS with the certificate chain in this PEM `file`")
	flags.StringVar(&f.keyFile, "tls-key", "", "the PEM `file` with the certificate's key")
	flags.BoolVar(&f.automatic, "tls-auto", false, "get a certificate for the public URL by ACME, accepting the authority's terms")
	flags.StringVar(&f.acmeEmail, "acme-email", "", "the contact `address` for the authority")
	flags.StringVar(&f.acmeDirectory, "acme-directory", acme.LetsEncryptURL, "the authority's directory `URL`")
	flags.StringVar(&f.MetricsListen, "metrics-listen", "", "serve Prometheus metrics, without a token, on this private `address`")
}

func (f *front) check(flags *pflag.FlagSet, data string, log *slog.Logger) (err error) {
	if f.publicURL != "" {
		if f.Public, err = api.ParsePublicURL(f.publicURL); err != nil {
			return err
		}
		if !flags.Changed("trusted-proxy") {
			f.trustedProxies = []string{"loopback"}
		}
	}
	if f.Proxies, err = api.ParseProxies(f.trustedProxies); err != nil {
		return err
	}
	switch {
	case (f.certFile == "") != (f.keyFile == ""):
		return model.Invalid.Errorf("give both --tls-cert and --tls-key")
	case f.automatic && f.certFile != "":
		return model.Invalid.Errorf("give --tls-auto or --tls-cert, but not both")
	case f.automatic && (f.Public == nil || f.Public.Scheme != "https"):
		return model.Invalid.Errorf("--tls-auto needs a --public-url that starts with https://")
	case f.automatic:
		f.Secure = api.AutomaticCertificate(f.Public.Hostname(), f.acmeDirectory, f.acmeEmail, filepath.Join(data, "certificates"))
		if !flags.Changed("listen") {
			f.listen = ":443"
		}
	case f.certFile != "":
		f.Secure, err = api.GivenCertificate(f.certFile, f.keyFile, log)
	}
	return err
}
