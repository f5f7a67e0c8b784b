package storage

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"

	"inseam/storage/kv"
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
	// Damaged says that the faults are in the store's files, so nothing was counted.
	Damaged bool `json:"damaged,omitempty"`
}

type verifier struct {
	Report
	view      *View
	directory *model.Directory
	counts    map[model.Space]Counts
	blobs     map[model.BlobKey]error
}

// CheckFiles reads the files of the store in dir against their checksums, which is
// safer than opening a store that may be damaged. It fails with model.ErrDamaged,
// and does nothing where there is no store, or one that is open.
func CheckFiles(dir string) error {
	if format, err := readFormat(dir); err != nil || format == 0 {
		return nil
	}
	lock, err := lockDir(dir)
	if err != nil {
		return nil
	}
	defer lock.Close()
	return kv.CheckClosed(filepath.Join(dir, badgerDir))
}

// DamageReport returns the report of the damage that err tells of, or nil.
func DamageReport(err error) *Report {
	damage, found := errors.AsType[kv.Damage](err)
	if !found {
		return nil
	}
	return &Report{Faults: damage[:min(len(damage), maxFaults)], Damaged: true}
}

// Verify reads the store's files against their checksums. If those are sound, it reads
// every blob that anything names, and checks the catalog's keys and counters against
// its records. It changes nothing.
func (s *Store) Verify(ctx context.Context) (*Report, error) {
	if report := DamageReport(s.db.Check(ctx)); report != nil {
		return report, nil
	}
	v := s.View()
	defer v.Close()
	c := &verifier{view: v, directory: s.Directory(), counts: map[model.Space]Counts{}, blobs: map[model.BlobKey]error{}}
	c.Faults = []string{}
	err := errors.Join(
		v.everyRecord(0, func(r *model.Record) error { c.record(r); return ctx.Err() }),
		v.scanVersions(kv.NewKey(kv.Version), func(version *Version) error { c.version(version); return ctx.Err() }),
		v.scanPadFiles(kv.NewKey(kv.PadFile), func(f *PadFile) bool {
			if err := c.blob(f.Source, nil); err != nil {
				c.fault("the pad's file %s: %v", f.Path, err)
			}
			return ctx.Err() == nil
		}),
		c.keyCount("paths", kv.Path), c.keyCount("digests", kv.Copy), c.counters(),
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
	if err := c.view.kv.Load(pathKey(kv.Path, r.Host, r.Path), (*storedStamp)(&stamp)); err != nil || stamp != r.Stamp() {
		c.fault("%s: its path does not lead to its record", address)
	}
	if err := c.blobsOf(r); err != nil {
		c.fault("%s: %v", address, err)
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
	err := c.blob(r.Source, whole)
	for _, k := range r.Blobs() {
		err = cmp.Or(err, c.blob(k, nil))
	}
	return err
}

func (c *verifier) blob(k model.BlobKey, want *model.Digest) error {
	err, seen := c.blobs[k]
	if seen || k.IsZero() {
		return err
	}
	c.blobs[k] = checkBlob(c.view, k, want)
	return c.blobs[k]
}

// checkBlob reads a whole blob, a block at a time. want, unless nil, is its digest.
func checkBlob(v *View, k model.BlobKey, want *model.Digest) error {
	r, err := v.Blob(k)
	if err != nil {
		return err
	}
	sum := sha256.New()
	if err := r.CheckTo(sum); err != nil {
		return err
	}
	if want != nil && model.Digest(sum.Sum(nil)) != *want {
		return errors.New("the stored bytes do not have the record's digest")
	}
	return nil
}

func (c *verifier) keyCount(what string, kind byte) error {
	n := 0
	err := c.view.kv.Keys(kv.NewKey(kind), func(kv.Key) error { n++; return nil })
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
