// Package archive gives the files in a zip, tar or 7z archive one after the other, and
// a long text in parts. It holds no more than a buffer of their bytes, and writes nothing.
package archive

import (
	"fmt"
	"io"
	"time"

	"inseam/storage/model"

	"inseam/indexer/extract/markdown"
)

// Member is one file in another.
type Member struct {
	// Name is as the archive has it, which may be anything.
	Name string
	// Part is set, in place of Name, for a part of a long text.
	Part model.Part
	// Size is -1 where it is not known in advance, and Modified is zero.
	Size     int64
	Modified time.Time
	// Mime, if not empty, is what the member is, whatever it looks like.
	Mime string
	// Sifted says that it is an archive, and Content its members in place of its bytes.
	Sifted bool
	// Hidden says that it only stands for the members that its host's rules left out.
	Hidden bool
	// Content is good until the visit returns. It fails if the member is locked or broken.
	Content io.Reader
}

// Visit is called for each member. Its error ends the walk, which returns it.
type Visit func(Member) error

const (
	// Any file may unpack to leastAllowance bytes, and to allowanceRatio times its own size more.
	leastAllowance = 256 << 20
	allowanceRatio = 100
	// memberCost is what a member counts for besides its bytes, so that empty ones have an end too.
	memberCost = 4 << 10
	// maxDirectory bounds the list of an archive's names, which is in memory whole.
	maxDirectory = 24 << 20
)

var (
	errUnpacksTooFar = fmt.Errorf("%w: it unpacks to more than 256 MiB and %d times its size", markdown.ErrTooLarge, allowanceRatio)
	errDirectory     = fmt.Errorf("%w: its list of names takes more than %d MiB", markdown.ErrTooLarge, maxDirectory>>20)
	errLocked        = fmt.Errorf("%w: it needs a password", markdown.ErrEncrypted)
)

// Allowance is how many more bytes one file may unpack to, with all archives within it.
type Allowance int64

// AllowanceFor returns the allowance of a file of this size.
func AllowanceFor(size int64) *Allowance {
	return new(Allowance(leastAllowance + allowanceRatio*max(size, 0)))
}

// take fails, and takes nothing, if less than size is left.
func (a *Allowance) take(size uint64) error {
	if size > uint64(*a) {
		return errUnpacksTooFar
	}
	*a -= Allowance(size)
	return nil
}

// Meter takes all that is read from r.
func (a *Allowance) Meter(r io.Reader) io.Reader {
	return readFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		if spent := a.take(uint64(n)); spent != nil {
			*a = 0
			return 0, spent
		}
		return n, err
	})
}

type readFunc func([]byte) (int, error)

func (f readFunc) Read(p []byte) (int, error) { return f(p) }

// Failing is the content of a member that cannot be read.
func Failing(err error) io.Reader { return readFunc(func([]byte) (int, error) { return 0, err }) }

// visitEntry visits a member of an archive that has a directory.
func visitEntry(m Member, a *Allowance, open func() (io.ReadCloser, error), visit Visit) error {
	if err := a.take(memberCost); err != nil {
		return err
	}
	var content io.ReadCloser
	err := a.take(uint64(m.Size))
	if err == nil {
		content, err = open()
	}
	if err != nil {
		m.Size, m.Content = max(m.Size, 0), Failing(err)
		return visit(m)
	}
	defer func() { _ = content.Close() }()
	m.Content = content
	return visit(m)
}

// directoryReader fails once too much was read from it, until it is told that the
// directory has ended.
type directoryReader struct {
	io.ReaderAt
	read  int
	ended bool
}

func (r *directoryReader) ReadAt(p []byte, offset int64) (int, error) {
	if !r.ended {
		if r.read += len(p); r.read > maxDirectory {
			return 0, errDirectory
		}
	}
	return r.ReaderAt.ReadAt(p, offset)
}
