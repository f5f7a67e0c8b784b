package main

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"inseam/hostsync/guard"
	"inseam/indexer/opensearch"
	"inseam/storage/model"
)

// clusterFlags are serve's settings for OpenSearch.
type clusterFlags struct {
	opensearch.Config
	urls, passwordFile, caFile, certFile, keyFile string
}

func (c *clusterFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.urls, "opensearch", "", "keep the index on the OpenSearch cluster at this `URL`, or at several with commas between")
	flags.IntVar(&c.Shards, "opensearch-shards", 1, "the shards of each new index")
	flags.IntVar(&c.Replicas, "opensearch-replicas", 1, "the further copies of each shard")
	flags.StringVar(&c.Prefix, "opensearch-prefix", "inseam", "the `name` that starts those of the indexes")
	flags.StringVar(&c.User, "opensearch-user", "", "sign in to the cluster under this `name`")
	flags.StringVar(&c.passwordFile, "opensearch-password-file", "", "the `file` with that user's password (default: $"+secretVariable("opensearch-password")+")")
	flags.StringVar(&c.caFile, "opensearch-ca", "", "trust the authorities in this PEM `file` for the cluster")
	flags.StringVar(&c.certFile, "opensearch-cert", "", "the PEM `file` of a client certificate for the cluster")
	flags.StringVar(&c.keyFile, "opensearch-key", "", "the PEM `file` of that certificate's key")
}

// config returns nil for the embedded index.
func (c *clusterFlags) config(flags *pflag.FlagSet) (_ *opensearch.Config, err error) {
	if c.urls == "" {
		flags.Visit(func(f *pflag.Flag) {
			if strings.HasPrefix(f.Name, "opensearch-") {
				err = model.Invalid.Errorf("--%s needs --opensearch", f.Name)
			}
		})
		return nil, err
	}
	c.URLs = strings.Fields(strings.ReplaceAll(c.urls, ",", " "))
	c.Password = os.Getenv(secretVariable("opensearch-password"))
	for value, path := range map[*string]string{&c.Password: c.passwordFile, &c.CA: c.caFile, &c.Cert: c.certFile, &c.Key: c.keyFile} {
		if path == "" {
			continue
		}
		if *value, err = readSecretFile(path); err != nil {
			return nil, fmt.Errorf("a file for OpenSearch: %w", err)
		}
	}
	return &c.Config, cmp.Or(c.Check(), c.checkEncryption())
}

func (c *clusterFlags) checkEncryption() error {
	for _, address := range c.URLs {
		if u, err := url.Parse(address); err == nil && c.Password != "" && u.Scheme != "https" && !guard.IsLoopback(u.Hostname()) {
			return model.Invalid.Errorf("the password would cross the network unencrypted; use an https URL for OpenSearch")
		}
	}
	return nil
}
