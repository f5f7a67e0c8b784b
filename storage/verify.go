package storage

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"inseam/storage/model"
)

// maxFaults bounds a report on a store that is damaged throughout.
const maxFaults = 1000

// Report is what Verify found.
type Report struct {
	Records  int `json:"records"`
	Versions int `json:"versions"`
	Blobs    int `json:"blobs"`
	// Faults says what is wrong, and is empty for a sound store.
	Faults []string `json:"faults"`
	// Damaged are the live records whose blobs cannot be read.
	Damaged []*model.Record `json:"-"`
}

type verifier struct {
	Report
	view      *View
	directory *Directory
	counts    map[model.Space]Counts
	blobs     map[model.BlobKey]error
}

// Verify reads every blob that anything names, and checks the catalog's keys and
// counters against its records. It changes nothing.
func (s *Store) Verify(ctx context.Context) (*Report, error) {
	v := s.View()
	defer v.Close()
	c := &verifier{view: v, directory: s.Directory(), counts: map[model.Space]Counts{}, blobs: map[model.BlobKey]error{}}
	c.Faults = []string{}
	err := errors.Join(
		v.everyRecord(0, func(r *model.Record) error { c.record(r); return ctx.Err() }),
		v.scanVersions(newKey(keyVersion), func(version *Version) error { c.version(version); return ctx.Err() }),
		v.scanPadFiles(newKey(keyPadFile), func(f *PadFile) bool {
			if err := c.blob(f.Source, nil); err != nil {
				c.fault("the pad's file %s: %v", f.Path, err)
			}
			return ctx.Err() == nil
		}),
		c.keyCount("paths", keyPath), c.keyCount("digests", keyCopy), c.counters(),
	)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		c.fault("the catalog: %v", err)
	}
	c.Blobs = len(c.blobs)
	return &c.Report, nil
}

func (c *verifier) fault(format string, args ...any) {
	if len(c.Faults) < maxFaults {
		c.Faults = append(c.Faults, fmt.Sprintf(format, args...))
	}
}

func (c *verifier) add(space model.Space, n Counts) {
	sum := c.counts[space]
	sum.Add(n, 1)
	c.counts[space] = sum
}

func (c *verifier) record(r *model.Record) {
	c.Records++
	c.add(r.Space(), countsOf(r))
	address := c.directory.Address(r.Host, r.Path)
	stamp := model.Stamp{Path: r.Path}
	if err := c.view.load(pathKey(keyPath, r.Host, r.Path), (*storedStamp)(&stamp)); err != nil || stamp != r.Stamp() {
		c.fault("%s: its path does not lead to its record", address)
	}
	if err := c.blobsOf(r); err != nil {
		c.fault("%s: %v", address, err)
		c.Damaged = append(c.Damaged, r)
	}
}

func (c *verifier) version(v *Version) {
	c.Versions++
	c.add(v.Space(), v.counts())
	if err := c.blobsOf(&v.Record); err != nil {
		c.fault("%s, version %s: %v", c.directory.Address(v.Host, v.Path), v.ETag(), err)
	}
}

func (c *verifier) blobsOf(r *model.Record) error {
	whole := &r.Digest
	if r.Partial {
		whole = nil
	}
	if err := c.blob(r.Source, whole); err != nil {
		return err
	}
	return c.blob(r.Text, nil)
}

func (c *verifier) blob(k model.BlobKey, want *model.Digest) error {
	err, seen := c.blobs[k]
	if seen || k.IsZero() {
		return err
	}
	data, err := c.view.BlobBytes(k)
	if err == nil && want != nil && sha256.Sum256(data) != *want {
		err = errors.New("the stored bytes do not have the record's digest")
	}
	c.blobs[k] = err
	return err
}

func (c *verifier) keyCount(what string, kind byte) error {
	n := 0
	err := c.view.scan(newKey(kind), nil, func(_, _ []byte) error { n++; return nil })
	if n != c.Records {
		c.fault("the catalog has %d records but %d %s", c.Records, n, what)
	}
	return err
}

func (c *verifier) counters() error {
	stored, err := loadCounts(c.view)
	for space := range stored {
		c.add(space, Counts{})
	}
	for space, want := range c.counts {
		if stored[space] != want {
			c.fault("%s: the counters say %+v, the records %+v", c.directory.Address(space.Host, space.Folder), stored[space], want)
		}
	}
	return err
}
