package archive

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/charmap"
)

const (
	zipLocked = 1 << 0
	// zipTrailer says that a member's sizes come after its bytes.
	zipTrailer = 1 << 3
	zipBzip2   = 12
)

// Zip walks a zip archive. Of one that has lost its end, it gives the members that are left.
func Zip(file io.ReaderAt, size int64, a *Allowance, visit Visit) error {
	directory := &directoryReader{ReaderAt: file}
	archive, err := zip.NewReader(directory, size)
	directory.ended = true
	switch {
	case errors.Is(err, errDirectory):
		return errDirectory
	case archive == nil, !listsFirstMember(archive, file):
		return salvageZip(bufio.NewReader(io.NewSectionReader(file, 0, size)), a, visit)
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	archive.RegisterDecompressor(zipBzip2, func(r io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(r)) })
	archive.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor())
	for _, f := range archive.File {
		if !f.Mode().IsRegular() {
			continue
		}
		open := func() (io.ReadCloser, error) {
			if f.Flags&zipLocked != 0 {
				return nil, errLocked
			}
			content, err := f.Open()
			if errors.Is(err, zip.ErrAlgorithm) {
				err = fmt.Errorf("it is packed by method %d, which is not read", f.Method)
			}
			return content, err
		}
		m := Member{Name: zipName(f.Name), Size: int64(f.UncompressedSize64)}
		if f.Modified.Year() > 1980 { // The format's first day stands for none.
			m.Modified = f.Modified
		}
		if err := visitEntry(m, a, open, visit); err != nil {
			return err
		}
	}
	return nil
}

// listsFirstMember reports whether a directory has the member that a file starts with, if
// it starts with one. In a cut archive, the last directory may be that of a member.
func listsFirstMember(archive *zip.Reader, file io.ReaderAt) bool {
	var h zipHeader
	size := int64(binary.Size(h))
	if binary.Read(io.NewSectionReader(file, 0, size), binary.LittleEndian, &h) != nil || !bytes.Equal(h.Magic[:], zipMemberMagic) {
		return true
	}
	return slices.ContainsFunc(archive.File, func(f *zip.File) bool {
		offset, err := f.DataOffset()
		return err == nil && offset == size+int64(h.NameSize)+int64(h.ExtraSize)
	})
}

// zipName decodes a name. Many programs write UTF-8 without saying so.
func zipName(name string) string {
	if !utf8.ValidString(name) {
		name, _ = charmap.CodePage437.NewDecoder().String(name) // Every byte is a character.
	}
	return name
}
