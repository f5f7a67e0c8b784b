// Package zipxml reads the zip archives of XML parts that Office, OpenDocument
// and EPUB files are. Parts are streamed, so memory does not grow with them.
package zipxml

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"inseam/indexer/extract/markdown"
)

const (
	maxUnpacked = 1 << 30   // over all the parts that are read
	maxHeld     = 256 << 20 // for a part that is read whole
)

// Archive is an open file. Its first error sticks, and ends all reading, so
// a reader checks Err once, at its end.
type Archive struct {
	parts    map[string]*zip.File
	unpacked uint64
	err      error
}

// Open reads an archive's directory.
func Open(data []byte) (*Archive, error) {
	r, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	a := &Archive{parts: make(map[string]*zip.File, len(r.File))}
	for _, file := range r.File {
		a.parts[key(file.Name)] = file
	}
	return a, nil
}

// key folds the ways in which writers spell one part's name.
func key(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

// Resolve returns the name of the part that a link in another part means.
func Resolve(from, link string) string {
	if strings.HasPrefix(link, "/") {
		return link[1:]
	}
	return path.Join(path.Dir(from), link)
}

// Has reports whether there is such a part.
func (a *Archive) Has(name string) bool { return a.parts[key(name)] != nil }

// Names returns the names of all parts, in lower case and in order.
func (a *Archive) Names() []string { return slices.Sorted(maps.Keys(a.parts)) }

// Err returns the first error.
func (a *Archive) Err() error { return a.err }

// Fail records an error, if it is the first, and so stops all reading.
func (a *Archive) Fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

// Bytes returns a whole part, or nil if it is missing.
func (a *Archive) Bytes(name string) []byte {
	r := a.open(name, maxHeld)
	if r == nil {
		return nil
	}
	data, err := io.ReadAll(r)
	if err != nil {
		a.Fail(fmt.Errorf("%s: %w", name, err))
	}
	return data
}

// open trusts a part's stated size, since archive/zip fails a longer one.
func (a *Archive) open(name string, limit uint64) io.Reader {
	file := a.parts[key(name)]
	if file == nil || a.err != nil {
		return nil
	}
	if file.Flags&1 != 0 {
		a.Fail(fmt.Errorf("%w: the archive needs a password", markdown.ErrEncrypted))
		return nil
	}
	// Opening costs too, so a part cannot be linked to without end.
	a.unpacked += min(file.UncompressedSize64, maxUnpacked) + 4096
	if file.UncompressedSize64 > limit || a.unpacked > maxUnpacked {
		a.Fail(fmt.Errorf("%w: it unpacks to more than %d MiB", markdown.ErrTooLarge, limit>>20))
		return nil
	}
	r, err := file.Open()
	if err != nil {
		a.Fail(fmt.Errorf("%s: %w", name, err))
		return nil
	}
	return r
}
