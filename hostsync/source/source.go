// Package source is the interface between the sync workers and each kind of
// host. A source only lists, fetches and stores, at the pace that its server
// asks for; back-off after a failure, exclusion and deletion belong to the workers.
//
// Every path is relative to the host's root, separated by slashes and valid
// UTF-8 (see Escape); the root itself is "". Every method may be called from
// several goroutines at once, and returns soon after its context ends.
//
// Errors carry a kind from package storage. NotFound is a proof of absence and
// makes documents disappear, so it is never the answer when the root itself is
// missing or the host cannot be asked. Unavailable means that the host cannot
// be reached now; Forbidden, that it refused the credential or the path. No
// error's text holds a credential.
package source

import (
	"context"
	"io"
	"time"

	"inseam/storage/model"
)

// Source is one host's documents.
type Source interface {
	// Traits is constant, and asks the host nothing.
	Traits() Traits

	// List starts one look at the host. An error means that nothing is known,
	// and puts the host off until a later call succeeds.
	List(ctx context.Context, req Request) (Listing, error)

	// Stat describes the file or folder at path as it is now.
	Stat(ctx context.Context, path string) (Entry, error)

	// Open returns a file's bytes. The reader fails, and does not just end, when
	// a download is cut. Callers may close it early.
	Open(ctx context.Context, path string) (io.ReadCloser, error)

	// Close releases connections. No call follows it.
	Close() error
}

// Traits tell the workers how to treat a source.
type Traits struct {
	// Parallel is how many ReadDir calls, and how many fetches, may overlap.
	Parallel int
	// Rescan is the usual pause between two full listings.
	Rescan time.Duration
	// CheapStat says that a Stat before each read costs next to nothing.
	CheapStat bool
	// Filtered says that the source applies ignore files itself, and marks what
	// they name with Entry.Skip and Entry.Excluded.
	Filtered bool
	// NewestFirst has files fetched in that order, for a host whose first sync may
	// take days.
	NewestFirst bool
	// GivesFields says that entries have Fields, which their bytes cannot give again.
	GivesFields bool
}

// Request says what a look at the host is for.
type Request struct {
	// Under names the folders that the caller will read, each with all below
	// it. Nil means the whole host. A source may list more than is asked.
	Under []string
	// Since is the Cursor of the last listing that was synced in full, or "".
	Since string
}

// Listing is one look at a host.
type Listing struct {
	// ReadDir returns a folder's entries, in any order, across all its pages. A
	// nil error promises that they are complete; with an error, those returned
	// still exist but absence proves nothing. The workers call it once for each
	// folder that they do not exclude, parents first.
	ReadDir func(ctx context.Context, dir string) ([]Entry, error)
	// Root identifies the root, where it can be swapped: an empty root that is
	// no longer the same is an unmounted disk, not a deletion.
	Root string
	// Revision names the checked-out commit, if any. Deletions that come with a
	// new revision are never held.
	Revision string
	// Rules changes whenever what a Filter excludes may have.
	Rules uint64
	// Cursor, if not empty, comes back as Request.Since.
	Cursor string
	// Unchanged says that nothing changed since Request.Since. ReadDir is then
	// not called.
	Unchanged bool
	// More says that the source has yet to find all of the host, as during a crawl.
	// What it lists is fetched, absence proves nothing, and List is called again.
	More bool
}

// Paced is a Source whose server may ask for pauses.
type Paced interface {
	// Throttled says why and until when calls are held back, or is "" if none is.
	Throttled() string
}

// Entry is a file or a folder.
type Entry struct {
	Path     string
	Dir      bool
	Size     int64 // -1 where the host cannot tell before a fetch
	Modified time.Time
	// Version is short and opaque, changes whenever a file's bytes do, and is
	// the same from ReadDir, Stat, Write and Move.
	Version string
	// Fields, if the host knows any, stand in place of those that extraction finds.
	Fields model.Fields
	// Skip, if not empty, is why this is no document: "symbolic link", say.
	Skip string
	// Excluded says that Skip comes from a rule, and not from what the entry is.
	// What a rule names is forgotten, where anything else counts as deleted.
	Excluded bool
	// Archived says that a skipped file is there, but cannot be fetched now. A
	// record of this Version stays.
	Archived bool
	// Mount marks a folder on which another file system is mounted. Should it stop
	// being one, nothing below it counts as deleted.
	Mount bool
}

// Watcher is a Source that is told of changes.
type Watcher interface {
	// Watch calls changed with each file or folder that may have changed, or with
	// "" when anything may have, until stop is called. changed does not block.
	// Watch returns at once, so that an idle host costs no goroutine.
	Watch(changed func(path string)) (stop func())
}

// Filter is a Filtered source whose rules can also name what it no longer has,
// and so never lists.
type Filter interface {
	// Excluded returns those of paths at which a file is or would be excluded.
	Excluded(ctx context.Context, paths []string) ([]string, error)
}

// Cacher is a Source that keeps files' bytes in its CacheDir.
type Cacher interface {
	// Trim removes the bytes of all but the files that keep accepts, and asks the host
	// nothing. The files are listed as before, and Open downloads one again.
	Trim(ctx context.Context, keep func(path, version string) bool) error
}

// Prefetcher is a Source to which a round trip is dear, and many requests at once
// are not.
type Prefetcher interface {
	// Prefetch asks for the start of a file that is about to be fetched, and does
	// not block. Its result stands in for one Open, and may be dropped unused.
	Prefetch(e Entry) Opener
}

// Opener is Source.Open for one file.
type Opener func(context.Context) (io.ReadCloser, error)

// HeadSize is how much of a file tells its type, and stands for one that is not
// fetched whole.
const HeadSize = 1 << 20

// Head is all that is needed of a file that is longer than HeadSize and has no text,
// and all that is given of an archive that is withheld.
type Head struct {
	Mime string
	// Sum is the SHA-256 of the first HeadSize bytes.
	Sum [32]byte
	// Withheld says that it has members that stay on the host, and so its bytes do too.
	Withheld bool
}

// Headed is an opened file whose host can work out its Head, which spares sending it.
type Headed interface {
	// Head is nil where the host sent bytes at once. Unless they are withheld, they can be read.
	Head() *Head
	// Members gives, in place of withheld bytes, what an extract.MemberWriter wrote of
	// the members that may be sent.
	Members() io.Reader
}

// Writer is a Source whose documents can be changed. When a method returns nil
// the change is durable. Each takes the Version that it expects to find, and
// fails with Conflict on another, by the host's own conditional request where
// it has one.
type Writer interface {
	// Write replaces the file atomically and keeps its mode. With an empty
	// version it only creates, and makes missing folders.
	Write(ctx context.Context, path string, data []byte, version string) (Entry, error)

	// Remove deletes one file.
	Remove(ctx context.Context, path, version string) error

	// Move renames one file, makes missing folders, and fails with Conflict
	// where to exists.
	Move(ctx context.Context, from, to, version string) (Entry, error)

	// Tidy removes what an interrupted Write of path left behind, which is at
	// most the file named TempPath(path). Finding nothing is no error.
	Tidy(ctx context.Context, path string) error
}
