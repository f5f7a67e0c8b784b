package hostsync

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"inseam/hostsync/exclude"
	"inseam/hostsync/guard"
	"inseam/hostsync/kinds/pad"
	"inseam/hostsync/live"
	"inseam/hostsync/source"
	"inseam/storage"
	"inseam/storage/model"
)

const (
	secretsPurpose = "host credential"
	dialTimeout    = 20 * time.Second
)

// sources opens hosts' sources, and keeps their credentials and caches.
type sources struct {
	store *storage.Store
	log   *slog.Logger
	kinds []source.Kind
}

func (s *sources) kind(name string) (source.Kind, error) {
	if i := slices.IndexFunc(s.kinds, func(k source.Kind) bool { return k.Name == name }); i >= 0 {
		return s.kinds[i], nil
	}
	var names []string
	for _, k := range Kinds() {
		names = append(names, k.Name)
	}
	return source.Kind{}, model.Invalid.Errorf("%q is no kind of host; use one of %s", name, strings.Join(names, ", "))
}

// open makes the source of a host, without connecting.
func (s *sources) open(host *model.Host, cacheDir string, pin func(name, value string) error) (source.Source, error) {
	if host.Kind == model.Pad {
		return pad.New(s.store, host), nil
	}
	kind, err := s.kind(host.Kind)
	if err != nil {
		return nil, err
	}
	if kind.Local && !host.Trusted {
		return nil, model.Forbidden.Errorf("only a server admin may add a host of the kind %s, as it reaches the server's own disk or programs", kind.Name)
	}
	secrets, err := s.secrets(host)
	if err != nil {
		return nil, err
	}
	rules, err := exclude.New(nil, host.Exclude)
	if err != nil {
		return nil, err
	}
	dial := guard.Dial
	if host.Trusted {
		dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	return kind.Open(source.Config{
		Host: host.ID, Location: host.Location, Options: maps.Clone(host.Options), Secrets: secrets,
		Pin: pin, Dial: dial, Trusted: host.Trusted, CacheDir: cacheDir, Room: s.store.Room, DataDir: s.store.Dir(),
		Excludes: func(path string) bool { return rules.Skip(path) != "" },
	})
}

func (s *sources) secrets(host *model.Host) (map[string]string, error) {
	secrets := map[string]string{}
	if len(host.Secrets) == 0 {
		return secrets, nil
	}
	plain, err := s.store.Unseal(secretsPurpose, host.Secrets)
	if err != nil {
		return nil, err
	}
	return secrets, json.Unmarshal(plain, &secrets)
}

func (s *sources) seal(secrets map[string]string) ([]byte, error) {
	if len(secrets) == 0 {
		return nil, nil
	}
	plain, err := json.Marshal(secrets)
	return s.store.Seal(secretsPurpose, plain), err
}

// pinner returns the function that stores a setting that a running source has learned.
func (s *sources) pinner(running *live.Host) func(name, value string) error {
	return func(name, value string) error {
		return running.Store.Commit(running.Ctx, storage.Control, func(tx *storage.Tx) error {
			host := tx.Directory().Host(running.ID)
			if host == nil {
				return errNoHost
			}
			pinned := *host
			if err := s.set(&pinned, name, value); err != nil {
				return err
			}
			_, err := tx.PutHost(pinned)
			return err
		})
	}
}

// set gives a host one option or secret, and leaves its earlier map as it is.
func (s *sources) set(host *model.Host, name, value string) error {
	secrets, err := s.secrets(host)
	if err != nil {
		return err
	}
	kind, err := s.kind(host.Kind)
	if slices.ContainsFunc(kind.Settings, func(s source.Setting) bool { return s.Name == name && s.Secret }) {
		secrets[name] = value
		host.Secrets, err = s.seal(secrets)
		return err
	}
	options := map[string]string{}
	maps.Copy(options, host.Options)
	options[name], host.Options = value, options
	return err
}

func (s *sources) cachesDir() string { return filepath.Join(s.store.Dir(), "hosts") }

func (s *sources) cacheDir(id model.HostID) string {
	return filepath.Join(s.cachesDir(), storage.Key(id))
}

// removeStrayCaches removes what a crash left of removed hosts and of trials.
func (s *sources) removeStrayCaches() {
	entries, _ := os.ReadDir(s.cachesDir())
	for _, entry := range entries {
		id, _ := strconv.ParseUint(entry.Name(), 10, 64)
		info, err := entry.Info()
		if err == nil && s.store.Directory().Host(model.HostID(id)) == nil && (id != 0 || time.Since(info.ModTime()) > trialTimeout) {
			s.removeCache(filepath.Join(s.cachesDir(), entry.Name()))
		}
	}
}

func (s *sources) removeCache(dir string) {
	if err := os.RemoveAll(dir); err != nil {
		s.log.Warn("a host's cache was not removed", "error", err)
	}
}

// unopened stands in for a source whose settings no longer work, so that its
// host shows why, and is still searched.
type unopened struct{ err error }

func (unopened) Traits() source.Traits { return source.Traits{Parallel: 1, Rescan: time.Hour} }
func (unopened) Close() error          { return nil }

func (u unopened) List(context.Context, source.Request) (source.Listing, error) {
	return source.Listing{}, u.err
}

func (u unopened) Stat(context.Context, string) (source.Entry, error)  { return source.Entry{}, u.err }
func (u unopened) Open(context.Context, string) (io.ReadCloser, error) { return nil, u.err }
