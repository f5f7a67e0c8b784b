package opensearch

import (
	"crypto/tls"
	"crypto/x509"
	"net/url"

	"inseam/storage/model"
)

const maxShards = 1024

// Config says where a cluster is, and how indexes are made there. It holds credentials.
type Config struct {
	// URLs are nodes of one cluster, which are asked in turn.
	URLs []string `json:"urls"`
	// Prefix starts the name of every index.
	Prefix string `json:"prefix"`
	// Shards applies to new indexes, and Replicas to all.
	Shards   int `json:"shards"`
	Replicas int `json:"replicas"`

	User     string `json:"user,omitempty"`
	Password string `json:"password,omitempty"`
	// CA replaces the system's authorities. Cert and Key identify the client. All are PEM.
	CA   string `json:"ca,omitempty"`
	Cert string `json:"cert,omitempty"`
	Key  string `json:"key,omitempty"`
}

// Check says what is wrong with the settings, without quoting any that could hold a credential.
func (c *Config) Check() error {
	switch {
	case len(c.URLs) == 0:
		return model.Invalid.Errorf("OpenSearch needs the URL of a node")
	case !model.ValidName(c.Prefix):
		return model.Invalid.Errorf("the prefix of OpenSearch's indexes must be lower-case letters, digits and hyphens")
	case c.Shards < 1 || c.Shards > maxShards || c.Replicas < 0:
		return model.Invalid.Errorf("an OpenSearch index has 1 to %d shards, and 0 or more replicas", maxShards)
	case (c.User == "") != (c.Password == ""):
		return model.Invalid.Errorf("OpenSearch needs both a user and a password, or neither")
	}
	for _, address := range c.URLs {
		if err := c.checkURL(address); err != nil {
			return err
		}
	}
	_, err := c.tls()
	return err
}

func (c *Config) checkURL(address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.RawQuery != "" || u.Fragment != "" {
		return model.Invalid.Errorf("an OpenSearch URL is like https://search.example.org:9200")
	}
	switch {
	case u.User != nil:
		return model.Invalid.Errorf("an OpenSearch URL may hold no user or password, since others can see it; they have settings of their own")
	case u.Scheme != "https" && (c.CA != "" || c.Cert != ""):
		return model.Invalid.Errorf("certificates are set, but the OpenSearch URL is not https")
	}
	return nil
}

func (c *Config) tls() (*tls.Config, error) {
	config := new(tls.Config)
	if c.CA != "" {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(c.CA)) {
			return nil, model.Invalid.Errorf("the file of OpenSearch's authorities holds no PEM certificate")
		}
	}
	if c.Cert != "" || c.Key != "" {
		pair, err := tls.X509KeyPair([]byte(c.Cert), []byte(c.Key))
		if err != nil {
			return nil, model.Invalid.Errorf("the client certificate and key for OpenSearch: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
