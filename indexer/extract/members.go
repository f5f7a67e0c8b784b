package extract

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"inseam/indexer/extract/archive"
	"inseam/indexer/extract/charset"
	"inseam/indexer/extract/mail"
	"inseam/indexer/extract/markdown"
	"inseam/indexer/extract/secret"
)

// MembersExtractor reads a file as members. Raise its version when the same bytes would
// give other members.
const MembersExtractor = "members/1"

// holders are the types whose files are read as members.
var holders = map[string]bool{mimeZip: true, mimeTar: true, mimeSevenZip: true, mimeMbox: true, mimeCompressedArchive: true}

var decompressors = map[string]decompressor{mimeGzip: gunzip, mimeBzip2: bunzip2, mimeXz: unxz, mimeZstd: unzstd}

// MaxWholeText is the size above which plain text is read in parts, so that an append to
// it costs only the last one, and many such files at once take little memory.
const MaxWholeText = 8 << 20

// HasFolders reports whether a type with members is an archive, whose members have names of their own.
func HasFolders(mime string) bool { return holders[mime] && mime != mimeMbox }

// ForSize returns the format of a file of this size.
func (f Format) ForSize(size int64) Format {
	if f.Lane == Plain && f.Textual && size > MaxWholeText {
		f.Extractor, f.Members, f.Expected = MembersExtractor, true, false
	}
	return f
}

// holdsMembers reports whether a compressed file holds an archive or an mbox. An xz file
// goes by its name, since only a worker may spend the memory that it asks for.
func holdsMembers(name, mime string, data []byte) bool {
	inner := strings.TrimSuffix(name, path.Ext(name))
	if mime == mimeXz {
		return extension(name) == "txz" || holders[documentType(extension(inner))]
	}
	r, err := decompressors[mime](bytes.NewReader(data))
	if err != nil {
		return false
	}
	defer closeIfCloser(r)
	head, _ := io.ReadAll(io.LimitReader(r, headSize)) // What can be read decides.
	return decompressors[sniff(head)] == nil && holders[detectMime(inner, head)]
}

func closeIfCloser(r io.Reader) {
	if closer, ok := r.(io.Closer); ok {
		_ = closer.Close()
	}
}

// Unpacker walks the members of one file, and of the files within it.
type Unpacker struct {
	Allowance *archive.Allowance
	// OnDisk returns all of a stream as a file, for the formats whose directory is at the end.
	OnDisk func(io.Reader) (file *os.File, release func(), err error)
}

// Walk visits the members of a file of this name and type. Unless it comes from ctx,
// r, OnDisk or visit, its error is the file's fault, and Reason words it.
func (u Unpacker) Walk(ctx context.Context, name, mime string, r io.Reader, visit archive.Visit) (err error) {
	switch mime {
	case MimeSifted:
		return walkSifted(u.Allowance.Meter(r), visit)
	case mimeTar:
		return archive.Tar(r, u.Allowance, visit)
	case mimeMbox:
		return mail.Messages(charset.Narrow(r), visit)
	case mimeCompressedArchive:
		return u.walkCompressed(ctx, name, r, visit)
	case mimeZip, mimeSevenZip:
		file, release, err := u.OnDisk(r)
		if err != nil {
			return err
		}
		defer release()
		if mime == mimeSevenZip {
			return u.walkInWorker(ctx, mime, file, visit)
		}
		info, err := file.Stat()
		if err != nil {
			return err
		}
		return archive.Zip(file, info.Size(), u.Allowance, visit)
	}
	return archive.LongText{Mime: mime, Table: mime == mimeCSV || mime == mimeTSV, Syntax: secret.SyntaxOf(name)}.Parts(charset.Narrow(r), visit)
}

func (u Unpacker) walkCompressed(ctx context.Context, name string, r io.Reader, visit archive.Visit) error {
	walkContent := func(content io.Reader) error {
		inner, name := bufio.NewReaderSize(u.Allowance.Meter(content), headSize), strings.TrimSuffix(name, path.Ext(name))
		head, err := inner.Peek(headSize)
		if mime := detectMime(name, head); holders[mime] && mime != mimeCompressedArchive {
			return u.Walk(ctx, name, mime, inner, visit)
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		return errors.New("it holds no archive")
	}
	packed := bufio.NewReaderSize(r, 64<<10)
	head, _ := packed.Peek(headSize) // The next read reports any error.
	mime := sniff(head)
	if mime == mimeXz {
		file, release, err := u.OnDisk(packed)
		if err != nil {
			return err
		}
		defer release()
		return u.walkInWorker(ctx, mime, file, func(m archive.Member) error { return walkContent(m.Content) })
	}
	open := decompressors[mime]
	if open == nil {
		return errors.New("it is not compressed")
	}
	content, err := open(packed)
	if err != nil {
		return fmt.Errorf("the compressed file is damaged (%w)", err)
	}
	defer closeIfCloser(content)
	return walkContent(content)
}

// Reason words a file's fault as a record's reason.
func Reason(err error) string {
	if errors.Is(err, io.ErrUnexpectedEOF) && !strings.Contains(err.Error(), "cut short") {
		err = errors.New("it is cut short")
	}
	return refusal(err).Label.Reason
}

// ErrTooLarge is the kind of fault of a file that passes a limit.
var ErrTooLarge = markdown.ErrTooLarge

// MimeByName guesses the type of a file whose bytes cannot be had.
func MimeByName(name string) string {
	return cmp.Or(documentType(extension(name)), sourceTypes[extension(name)], mimeBinary)
}

// ErrTooDeep is the fault of an archive that lies within MaxDepth others.
var ErrTooDeep = fmt.Errorf("%w: archives are opened %d deep", markdown.ErrTooLarge, MaxDepth)

// MaxDepth is how many archives a member may lie in.
const MaxDepth = 4
