package archive

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
)

// Tar walks a tar archive.
func Tar(r io.Reader, a *Allowance, visit Visit) error {
	archive := tar.NewReader(r)
	for {
		h, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errUnpacksTooFar):
			return errUnpacksTooFar
		case h == nil:
			return fmt.Errorf("the archive is cut short or damaged (%w); the members before that place are read", err)
		case h.Typeflag != tar.TypeReg && h.Typeflag != tar.TypeGNUSparse:
			continue
		}
		m := Member{Name: h.Name, Size: h.Size}
		if h.ModTime.Unix() > 0 {
			m.Modified = h.ModTime
		}
		// The holes of a sparse file come from no stream, so its size is what counts.
		if err := visitEntry(m, a, func() (io.ReadCloser, error) { return io.NopCloser(archive), nil }, visit); err != nil {
			return err
		}
	}
}
