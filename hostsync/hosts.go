package hostsync

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"inseam/hostsync/exclude"
	"inseam/hostsync/kinds/folder"
	"inseam/hostsync/source"
	"inseam/hostsync/status"
	"inseam/hostsync/write"
	"inseam/indexer/extract"
	"inseam/storage"
	"inseam/storage/model"
)

// trialTimeout bounds the test of a connection, which for git is a whole fetch.
const trialTimeout = 10 * time.Minute

// Add checks a new host's settings and its connection, and stores it. Its first
// sync starts if the Syncer is running.
func (s *Syncer) Add(ctx context.Context, host model.Host, secrets map[string]string) (*model.Host, error) {
	host.ID = 0
	if other := s.store.Directory().HostNamed(host.Network, host.Name); other != nil {
		return nil, model.Conflict.Errorf("the host id %s is taken; choose another", host.Name)
	}
	if err := s.sources.configure(&host, secrets); err != nil {
		return nil, err
	}
	cache, err := s.sources.try(ctx, &host)
	defer s.sources.removeCache(cache)
	if err != nil {
		return nil, err
	}
	var added *model.Host
	err = s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) (err error) {
		if added, err = tx.PutHost(host); err == nil {
			_ = os.Rename(cache, s.sources.cacheDir(added.ID)) // Most kinds keep nothing there.
		}
		return err
	})
	return added, err
}

// AddFolder returns the host of the folder at template.Location, and adds one if
// there is none. A known host need not be reachable, and is returned unchanged.
func (s *Syncer) AddFolder(ctx context.Context, template model.Host) (*model.Host, error) {
	location, err := folder.RealPath(template.Location)
	if err != nil {
		return nil, err
	}
	directory := s.store.Directory()
	for _, host := range directory.Hosts(template.Network) {
		if host.Kind == folder.Kind.Name && host.Location == location {
			return host, nil
		}
	}
	template.Kind, template.Location, template.Title = folder.Kind.Name, location, source.Escape(filepath.Base(location))
	template.Name = FreeName(directory, template.Network, template.Title)
	return s.Add(ctx, template, nil)
}

// FreeName makes a host id from a title, with a suffix if it is taken.
func FreeName(directory *model.Directory, network model.NetworkID, title string) string {
	slug := model.Slug(title, "folder")
	name := slug
	for n := 2; directory.HostNamed(network, name) != nil; n++ {
		name = slug + "-" + strconv.Itoa(n)
	}
	return name
}

// Update replaces a host's settings. secrets are added to those it has, and an
// empty one is removed. The connection is tested only if its settings changed.
// What the new patterns exclude is gone when it returns, and secrets are masked if
// they are no longer to be shown.
func (s *Syncer) Update(ctx context.Context, host model.Host, secrets map[string]string) (*model.Host, error) {
	old := s.store.Directory().Host(host.ID)
	switch {
	case old == nil:
		return nil, errNoHost
	case old.Kind == model.Pad:
		return nil, model.Invalid.Errorf("the pad has no settings")
	}
	host.Kind, host.Network, host.Secrets = old.Kind, old.Network, old.Secrets
	if err := s.sources.configure(&host, secrets); err != nil {
		return nil, err
	}
	if len(secrets) > 0 || host.Location != old.Location || !maps.Equal(host.Options, old.Options) {
		cache, err := s.sources.try(ctx, &host)
		s.sources.removeCache(cache)
		if err != nil {
			return nil, err
		}
	}
	if host.ShowSecrets != old.ShowSecrets {
		if err := s.beginRemask(ctx, host.ID); err != nil {
			return nil, err
		}
	}
	updated, err := s.store.PutHost(ctx, host)
	if err != nil {
		return nil, err
	}
	s.retire(host.ID)
	err = s.use(ctx, host.ID, func(w *worker) error { return w.scanner.ApplyPatterns(ctx) })
	if host.ShowSecrets != old.ShowSecrets {
		err = errors.Join(err, s.applyMasking(ctx, updated))
	}
	return updated, err
}

// Remove makes a host unreachable at once. Its text leaves the disk with the next
// sweep; the files on the host itself are not touched.
func (s *Syncer) Remove(ctx context.Context, id model.HostID) error {
	if err := s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error { return tx.RemoveHost(id) }); err != nil {
		return err
	}
	if w, err := s.worker(id); err == nil {
		s.stop(w)
		return nil
	}
	return s.forgetHost(ctx, id)
}

// forgetHost removes what this package keeps of a removed host.
func (s *Syncer) forgetHost(ctx context.Context, id model.HostID) error {
	s.sources.removeCache(s.sources.cacheDir(id))
	return s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
		status.Delete(tx, id)
		return write.DeleteIntents(tx, id)
	})
}

// configure checks a host's settings, and seals its credentials into it.
func (s *sources) configure(host *model.Host, given map[string]string) error {
	kind, err := s.kind(host.Kind)
	if err != nil {
		return err
	}
	switch {
	case !model.ValidName(host.Name):
		return model.Invalid.Errorf("the host id %.80q must be lower-case letters, digits and hyphens, such as %q", host.Name, model.Slug(host.Name, "notes"))
	case host.Writable && !kind.Writable:
		return model.Invalid.Errorf("a host of the kind %s is always read-only", kind.Name)
	case host.OCR && !extract.OCRAvailable():
		return model.Invalid.Errorf("OCR needs the tesseract program on the server; install it first (on Debian, tesseract-ocr)")
	}
	if _, err := exclude.New(host.Include, host.Exclude); err != nil {
		return err
	}
	if kind.Name == folder.Kind.Name && host.Trusted && filepath.IsAbs(host.Location) {
		if host.Location, err = folder.RealPath(host.Location); err != nil {
			return err
		}
	}
	secrets, err := s.secrets(host)
	if err != nil {
		return err
	}
	maps.Copy(secrets, given)
	maps.DeleteFunc(secrets, func(_, value string) bool { return value == "" })
	if err := errors.Join(checkSettings(kind, host.Options, false), checkSettings(kind, secrets, true)); err != nil {
		return err
	}
	host.Secrets, err = s.seal(secrets)
	return err
}

func checkSettings(kind source.Kind, values map[string]string, secret bool) error {
	what := map[bool]string{false: "option", true: "credential"}[secret]
	var names []string
	for _, setting := range kind.Settings {
		if _, given := values[setting.Name]; given && setting.Secret && !secret {
			return model.Invalid.Errorf("%s is a credential, not an option; give it with --secret-file %[1]s=PATH, or at the prompt", setting.Name)
		}
		if setting.Secret != secret {
			continue
		}
		if setting.Required && values[setting.Name] == "" {
			return model.Invalid.Errorf("a host of the kind %s needs the %s %s: %s", kind.Name, what, setting.Name, setting.Help)
		}
		names = append(names, setting.Name)
	}
	for name := range values {
		if !slices.Contains(names, name) {
			return model.Invalid.Errorf("a host of the kind %s has no %s %.80q; it has %v", kind.Name, what, name, names)
		}
	}
	return nil
}

// try lists a host's root, and adds what the source pins to the host's options.
// It returns the cache that it used, also with an error.
func (s *sources) try(ctx context.Context, host *model.Host) (cache string, err error) {
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	var pinning sync.Mutex
	cache = filepath.Join(s.cachesDir(), "trial-"+rand.Text())
	src, err := s.open(host, cache, func(name, value string) error {
		pinning.Lock()
		defer pinning.Unlock()
		return s.set(host, name, value)
	})
	if err != nil {
		return cache, err
	}
	defer func() { _ = src.Close() }()
	listing, err := src.List(ctx, source.Request{})
	if err == nil {
		_, err = listing.ReadDir(ctx, "")
	}
	if err != nil {
		return cache, fmt.Errorf("%s cannot be read: %w", host.Location, err)
	}
	return cache, nil
}
