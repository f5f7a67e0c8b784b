package archive

import (
	"errors"
	"fmt"
	"io"

	"github.com/bodgit/sevenzip"
)

// SevenZip walks a 7z archive. It may take as much memory as the archive asks for.
func SevenZip(file io.ReaderAt, size int64, a *Allowance, visit Visit) error {
	archive, err := sevenzip.NewReader(file, size)
	if isLocked(err) {
		return errLocked
	}
	if archive == nil {
		return fmt.Errorf("the archive is cut short or damaged (%w)", err)
	}
	for _, f := range archive.File {
		// To reach a member, all before it are unpacked.
		if f.UncompressedSize > uint64(*a) {
			return errUnpacksTooFar
		}
		if !f.Mode().IsRegular() {
			continue
		}
		open := func() (io.ReadCloser, error) {
			content, err := f.Open()
			if err != nil {
				return nil, lockedOr(err)
			}
			return struct {
				io.Reader
				io.Closer
			}{readFunc(func(p []byte) (int, error) {
				n, err := content.Read(p)
				return n, lockedOr(err)
			}), content}, nil
		}
		if err := visitEntry(Member{Name: f.Name, Size: int64(f.UncompressedSize), Modified: f.Modified}, a, open, visit); err != nil {
			return err
		}
	}
	return nil
}

func isLocked(err error) bool {
	failure, ok := errors.AsType[*sevenzip.ReadError](err)
	return ok && failure.Encrypted
}

func lockedOr(err error) error {
	if isLocked(err) {
		return errLocked
	}
	return err
}
