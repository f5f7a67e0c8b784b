package archive

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"
)

var (
	errCutZip      = errors.New("the archive is cut short or damaged; the members before that place are read")
	zipMemberMagic = []byte("PK\x03\x04")
)

// zipHeader stands before each member's name and bytes.
type zipHeader struct {
	Magic                              [4]byte
	Version, Flags, Method, Time, Date uint16
	Checksum, PackedSize, Size         uint32
	NameSize, ExtraSize                uint16
}

func (h zipHeader) modified() time.Time {
	date, clock := int(h.Date), int(h.Time)
	if date>>9 == 0 {
		return time.Time{}
	}
	return time.Date(1980+date>>9, time.Month(date>>5&15), date&31, clock>>11, clock>>5&63, clock&31*2, 0, time.UTC)
}

// salvageZip walks a zip archive from its start, as far as the members' own headers lead.
func salvageZip(r *bufio.Reader, a *Allowance, visit Visit) error {
	for {
		var h zipHeader
		if binary.Read(r, binary.LittleEndian, &h) != nil || !bytes.Equal(h.Magic[:], zipMemberMagic) {
			return errCutZip
		}
		name := make([]byte, int(h.NameSize)+int(h.ExtraSize))
		if _, err := io.ReadFull(r, name); err != nil {
			return errCutZip
		}
		if err := a.take(memberCost); err != nil {
			return err
		}
		m := Member{Name: zipName(string(name[:h.NameSize])), Size: -1, Modified: h.modified()}
		// rest is what must be read to reach the next header.
		rest := exactly(r, int64(h.PackedSize))
		switch {
		case h.Flags&zipLocked != 0:
			m.Content = Failing(errLocked)
		case h.Method == zip.Deflate:
			rest = a.Meter(flate.NewReader(r))
			m.Content = rest
		case h.Method == zip.Store && h.Flags&zipTrailer != 0:
			rest = untilTrailer(r)
			m.Content = rest
		case h.Method == zip.Store:
			m.Content = rest
		default:
			return errCutZip
		}
		if !strings.HasSuffix(m.Name, "/") {
			if err := visit(m); err != nil {
				return err
			}
		}
		if _, err := io.Copy(io.Discard, rest); errors.Is(err, errUnpacksTooFar) {
			return err
		}
		if h.Flags&zipTrailer != 0 {
			const longestTrailer = 24
			ahead, _ := r.Peek(longestTrailer + len(zipMemberMagic))
			_, _ = r.Discard(max(bytes.Index(ahead, zipMemberMagic), 0)) // They were peeked at.
		}
	}
}

// untilTrailer reads a stored member, up to the trailer that has its size.
func untilTrailer(r *bufio.Reader) io.Reader {
	const magic, sizeAt, sizeEnd = "PK\x07\x08", 8, 12
	var size uint32
	return readFunc(func(p []byte) (int, error) {
		ahead, _ := r.Peek(r.Size())
		if len(ahead) < sizeEnd {
			return 0, io.ErrUnexpectedEOF
		}
		if bytes.HasPrefix(ahead, []byte(magic)) && binary.LittleEndian.Uint32(ahead[sizeAt:]) == size {
			return 0, io.EOF
		}
		certain := len(ahead) - len(magic)
		if next := bytes.Index(ahead[1:], []byte(magic)); next >= 0 {
			certain = 1 + next
		}
		n, err := r.Read(p[:min(len(p), certain)])
		size += uint32(n)
		return n, err
	})
}

// exactly reads size bytes, and fails if there are fewer.
func exactly(r io.Reader, size int64) io.Reader {
	limited := &io.LimitedReader{R: r, N: size}
	return readFunc(func(p []byte) (int, error) {
		n, err := limited.Read(p)
		if errors.Is(err, io.EOF) && limited.N > 0 {
			err = io.ErrUnexpectedEOF
		}
		return n, err
	})
}
