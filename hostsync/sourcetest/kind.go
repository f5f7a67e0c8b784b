package sourcetest

import (
	"maps"
	"strings"
	"testing"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// Settings are a kind's options and secrets together, by name.
type Settings map[string]string

// With returns a copy with one setting changed.
func (s Settings) With(name, value string) Settings {
	changed := Settings{}
	maps.Copy(changed, s)
	changed[name] = value
	return changed
}

// Config returns the configuration of a host that no admin added, and whose
// connections go over wire. Pin stores into its Options.
func Config(t *testing.T, kind source.Kind, location string, settings Settings, wire *Wire) source.Config {
	cfg := source.Config{Host: 1, Location: location, Options: Settings{}, Secrets: Settings{}, Dial: wire.Dial, CacheDir: t.TempDir() + "/cache"}
	cfg.Room = func() error { return nil }
	cfg.Excludes = func(string) bool { return false }
	cfg.Pin = func(name, value string) error {
		cfg.Options[name] = value
		return nil
	}
	for _, setting := range kind.Settings {
		if value := settings[setting.Name]; setting.Secret {
			cfg.Secrets[setting.Name] = value
		} else {
			cfg.Options[setting.Name] = value
		}
	}
	return cfg
}

// Open opens a source that is closed when the test ends.
func Open(t *testing.T, kind source.Kind, cfg source.Config) source.Source {
	t.Helper()
	src, err := kind.Open(cfg)
	Must(t, err)
	t.Cleanup(func() { _ = src.Close() })
	return src
}

// Over returns the host with the faults of its wire.
func (h Host) Over(wire *Wire) Host {
	h.Stop, h.Cut = wire.Stop, wire.Cut
	return h
}

// Refused checks that opening or listing a host fails with an error of that kind,
// which names the cause and holds neither a secret nor the word hunter2.
func Refused(t *testing.T, kind source.Kind, cfg source.Config, want model.ErrorKind, cause string) {
	t.Helper()
	src, err := kind.Open(cfg)
	if err == nil {
		_, err = Walk(t.Context(), src)
		Must(t, src.Close())
	}
	if err == nil || model.KindOf(err) != want || !strings.Contains(err.Error(), cause) {
		t.Errorf("%s: got %q (%v), want %q about %q", cfg.Location, kindName(err), err, want, cause)
		return
	}
	for name, secret := range Settings(cfg.Secrets).With("password in the location", "hunter2") {
		if secret != "" && strings.Contains(err.Error(), secret) {
			t.Errorf("%q shows the %s", err, name)
		}
	}
}
