package main

import (
	"errors"
	"testing"

	"github.com/spf13/pflag"

	"inseam/storage/model"
)

func TestAClustersPasswordNeverCrossesTheNetworkUnencrypted(t *testing.T) {
	t.Setenv(secretVariable("opensearch-password"), "hunter2")
	for urls, want := range map[string]error{
		"https://search.example.org": nil, "http://127.0.0.1:9200,http://LocalHost:9200,http://[::1]:9200": nil,
		"http://search.example.org": model.Invalid, "https://search.example.org,HTTP://search.example.org": model.Invalid,
	} {
		var c clusterFlags
		flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
		c.addFlags(flags)
		if err := flags.Parse([]string{"--opensearch", urls, "--opensearch-user", "inseam"}); err != nil {
			t.Fatal(err)
		}
		if _, err := c.config(flags); !errors.Is(err, want) {
			t.Errorf("%s gave %v", urls, err)
		}
	}
}
