package web

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

const (
	// A crawl that was interrupted longer ago starts afresh.
	resumeTime = 24 * time.Hour
	// bodyTime is how long a download waits at least for the sync to read it.
	bodyTime = time.Hour
	// partPrefix starts the name of a download that is under way.
	partPrefix = "part"
)

// document is an entry of the listing, with where it came from.
type document struct {
	source.Entry
	URL string
	// Failure is why it could not be read.
	Failure string
}

// cache is a host's directory. It has a file for what is known of each URL, the
// last whole listing, and the bodies of recent downloads, named by their digests.
type cache struct {
	dir, location string
	room          func() error

	mu sync.Mutex
	// documents is nil until it is loaded; whole says that it has a whole crawl's.
	documents map[string]document
	whole     bool
}

func newCache(cfg source.Config, location string) *cache {
	return &cache{dir: cfg.CacheDir, location: location, room: cfg.Room}
}

// pageFile depends on the location too, as that decides which links are kept.
func (c *cache) pageFile(key string) string {
	sum := sha256.Sum256([]byte(c.location + " " + key))
	return filepath.Join(c.dir, "pages", hex.EncodeToString(sum[:16]))
}

func (c *cache) bodyFile(digest string) string { return filepath.Join(c.dir, "bodies", digest) }

const listingKey, beganKey = "listing", "began"

// began returns when an interrupted crawl began, or else the present.
func (c *cache) began() time.Time {
	if began, _ := remote.Load[time.Time](c.pageFile(beganKey)); time.Since(began).Abs() < resumeTime {
		return began
	}
	return time.Now()
}

// begin marks a crawl as under way until finish, and drops the bodies of earlier ones.
func (c *cache) begin(began time.Time) error {
	c.prune("bodies", func(_ string, modified time.Time) bool { return began.Sub(modified) > bodyTime })
	return remote.Save(c.pageFile(beganKey), began)
}

// add makes known what a crawl has found so far.
func (c *cache) add(documents map[string]document) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.load()
	maps.Copy(c.documents, documents)
}

// finish keeps a whole crawl's listing, and forgets the URLs that it did not meet.
func (c *cache) finish(documents map[string]document, seen map[string]bool) error {
	c.mu.Lock()
	c.documents, c.whole = maps.Clone(documents), true
	c.mu.Unlock()
	keep := map[string]bool{c.pageFile(listingKey): true}
	for key := range seen {
		keep[c.pageFile(key)] = true
	}
	c.prune("pages", func(file string, _ time.Time) bool { return !keep[file] })
	return remote.Save(c.pageFile(listingKey), documents)
}

// prune leaves what it cannot remove to the next crawl.
func (c *cache) prune(folder string, unwanted func(file string, modified time.Time) bool) {
	entries, _ := os.ReadDir(filepath.Join(c.dir, folder))
	for _, entry := range entries {
		file := filepath.Join(c.dir, folder, entry.Name())
		if info, err := entry.Info(); err == nil && unwanted(file, info.ModTime()) {
			_ = os.Remove(file)
		}
	}
}

func (c *cache) load() {
	if c.documents == nil {
		c.documents, c.whole = remote.Load[map[string]document](c.pageFile(listingKey))
	}
	if c.documents == nil {
		c.documents = map[string]document{}
	}
}

func (c *cache) find(path string) (document, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.load()
	if doc, found := c.documents[path]; found {
		return doc, nil
	}
	for other := range c.documents {
		if path == "" || strings.HasPrefix(other, path+"/") {
			return document{Entry: source.Entry{Path: path, Dir: true}}, nil
		}
	}
	if !c.whole {
		return document{}, model.Unavailable.Errorf("the site has not been crawled yet")
	}
	return document{}, remote.Missing(path)
}

// keepBody stores a download, and returns its digest and size.
func (c *cache) keepBody(body io.Reader) (digest string, size int64, err error) {
	if err := errors.Join(c.room(), os.MkdirAll(c.bodyFile(""), 0o700)); err != nil {
		return "", 0, diskError{err}
	}
	file, err := os.CreateTemp(c.bodyFile(""), partPrefix)
	if err != nil {
		return "", 0, diskError{err}
	}
	hash := sha256.New()
	size, err = io.Copy(io.MultiWriter(file, hash), body)
	digest = hex.EncodeToString(hash.Sum(nil)[:16])
	if closed := file.Close(); err == nil {
		err = closed
	}
	if err == nil {
		err = os.Rename(file.Name(), c.bodyFile(digest))
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return digest, size, err
}

// diskError is a failure of ours, and so of the crawl and not of one page.
type diskError struct{ error }

func (d diskError) Unwrap() error { return d.error }
