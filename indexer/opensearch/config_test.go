package opensearch

import (
	"errors"
	"strings"
	"testing"

	"inseam/storage/model"
)

func TestBadSettingsAreRefusedWithoutBeingQuoted(t *testing.T) {
	for want, change := range map[string]func(*Config){
		"is like":       func(c *Config) { c.URLs = append(c.URLs, "inseam:hunter2@%") },
		"no user":       func(c *Config) { c.URLs[0] = "https://inseam:hunter2@search.example.org" },
		"or neither":    func(c *Config) { c.User = "" },
		"shards":        func(c *Config) { c.Shards = 0 },
		"prefix":        func(c *Config) { c.Prefix = "*" },
		"no PEM":        func(c *Config) { c.CA = "hunter2" },
		"and key":       func(c *Config) { c.Key = "hunter2" },
		"is not https":  func(c *Config) { c.URLs[0], c.CA = "http://127.0.0.1:9200", "hunter2" },
		"URL of a node": func(c *Config) { c.URLs = nil },
	} {
		c := Config{URLs: []string{"https://search.example.org"}, Prefix: "inseam", Shards: 1, User: "inseam", Password: "hunter2"}
		if err := c.Check(); err != nil {
			t.Fatal(err)
		}
		change(&c)
		if err := c.Check(); !errors.Is(err, model.Invalid) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}
