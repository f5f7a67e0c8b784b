package api

import (
	"crypto/tls"
	"log/slog"
	"os"
	"sync"
	"time"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"

	"inseam/storage/model"
)

// GivenCertificate serves the certificate in two PEM files, and a renewed one as
// soon as it is there.
func GivenCertificate(certFile, keyFile string, log *slog.Logger) (*tls.Config, error) {
	files := &certificateFiles{names: [...]string{certFile, keyFile}}
	if _, err := files.current(); err != nil {
		return nil, model.Invalid.Errorf("the certificate cannot be used: %w", err)
	}
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		certificate, err := files.current()
		if err != nil {
			log.Warn("keeping the old certificate, since the new one cannot be used", "error", err)
		}
		return certificate, nil
	}}, nil
}

type certificateFiles struct {
	names [2]string

	mu       sync.Mutex
	modified [2]time.Time
	loaded   *tls.Certificate
}

// current returns the last certificate that could be loaded, and an error once
// for each state of the files that cannot.
func (f *certificateFiles) current() (*tls.Certificate, error) {
	var modified [2]time.Time
	for i, name := range f.names {
		if info, err := os.Stat(name); err == nil {
			modified[i] = info.ModTime()
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.loaded != nil && modified == f.modified {
		return f.loaded, nil
	}
	f.modified = modified
	certificate, err := tls.LoadX509KeyPair(f.names[0], f.names[1])
	if err == nil {
		f.loaded = &certificate
	}
	return f.loaded, err
}

// AutomaticCertificate gets and renews a certificate for host from an ACME
// directory, whose authority must reach this listener on port 443.
func AutomaticCertificate(host, directory, email, cacheDir string) *tls.Config {
	manager := &autocert.Manager{
		Prompt: autocert.AcceptTOS, HostPolicy: autocert.HostWhitelist(host), Email: email,
		Cache: autocert.DirCache(cacheDir), Client: &acme.Client{DirectoryURL: directory},
	}
	return manager.TLSConfig()
}
