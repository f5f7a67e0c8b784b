package source

import "context"

// Flat arranges the entries of a host that lists everything at once into
// folders, for Listing.ReadDir. The zero value is an empty host.
type Flat struct {
	folders map[string][]Entry
}

// Add notes an entry, and the folders above it.
func (f *Flat) Add(e Entry) {
	if f.folders == nil {
		f.folders = map[string][]Entry{"": nil}
	}
	if e.Dir {
		if _, known := f.folders[e.Path]; known {
			return
		}
		f.folders[e.Path] = nil
	}
	dir := Parent(e.Path)
	f.Add(Entry{Path: dir, Dir: true})
	f.folders[dir] = append(f.folders[dir], e)
}

// ReadDir serves Listing.ReadDir, once the last Add has returned.
func (f *Flat) ReadDir(_ context.Context, dir string) ([]Entry, error) { return f.folders[dir], nil }
