// Package ingest turns files into records. A Queue takes the files that a scan
// found changed; a Reader fetches each into a Document and prepares a Draft of its
// record; a batch commits the drafts. All hosts share budgets of bytes and cores.
package ingest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"sync"

	"inseam/hostsync/exclude"
	"inseam/hostsync/live"
	"inseam/hostsync/source"
	"inseam/indexer/extract"
	"inseam/storage/model"
)

// maxLoaded is the size above which a file for a worker process stays on disk.
const maxLoaded = 16 << 20

// errSlow sends a file that turned out to be of a slow format to that lane.
var errSlow = errors.New("slow format")

// Document is a file's bytes, with what is known of them before extraction.
type Document struct {
	source.Entry
	Data []byte
	// Partial says that Data is only the file's head.
	Partial bool
	Digest  model.Digest
	Format  extract.Format
	// mimeGiven says that a writer named the format.
	mimeGiven bool
	// ocr allows OCR now; Afresh allows no stored blob to be trusted.
	ocr, Afresh bool
	// within is the record's Within.
	within int64
	// Release returns the memory's budget, after which Data is not used.
	Release func()
}

// Request is how a file is to be fetched.
type Request struct {
	// Lane is the caller's. A file of a slower format is refused with errSlow.
	Lane extract.Lane
	// format, if set, is used in place of a detected one of the same type.
	format *extract.Format
	Prior  *model.Record
	// Whole asks for all bytes, even of a file that has no text.
	Whole bool
	// Name, if not empty, is the path by which the document is to be known.
	Name string
	// Reserved says that the caller has called Reserve for the file.
	Reserved bool
	// open, if set, is used in place of the source's Open.
	open source.Opener
	// member, if not nil, is what open gives.
	member *member
}

// Reader fetches one host's files and prepares their records. It has no state of its own.
type Reader struct {
	*Shared
	host *live.Host
}

// NewReader returns a host's Reader.
func NewReader(host *live.Host, shared *Shared) *Reader { return &Reader{shared, host} }

// ExtractOptions are the host's choices of how text is read.
func (r *Reader) ExtractOptions() extract.Options { return extract.Options{OCR: r.host.OCR} }

// KeepsOriginals reports whether the bytes of each file are stored too.
func (r *Reader) KeepsOriginals() bool { return r.host.KeepOriginals || r.host.Kind == model.Pad }

// Fetch reads as much of a file as its record needs. The caller releases it, once.
func (r *Reader) Fetch(ctx context.Context, e source.Entry, how Request) (*Document, error) {
	b := &buffer{store: r.host.Store}
	doc := &Document{Entry: e, Release: b.close}
	if err := r.download(ctx, doc, b, how); err != nil {
		b.close()
		return nil, err
	}
	return doc, nil
}

func (r *Reader) download(ctx context.Context, doc *Document, b *buffer, how Request) error {
	if how.open == nil {
		how.open = func(ctx context.Context) (io.ReadCloser, error) { return r.host.Source.Open(ctx, doc.Path) }
	}
	// Waiting for memory comes first, so that no open download has to.
	headSize := doc.expected(source.HeadSize + 1)
	if err := b.reserve(ctx, r.budgetFor(how, headSize), headSize); err != nil {
		return err
	}
	stop := b.spillIfSlow()
	file, err := how.open(ctx)
	stop()
	if err != nil {
		return err
	}
	closeFile := sync.OnceFunc(func() { _ = file.Close() })
	defer closeFile()
	if headed, ok := file.(source.Headed); ok && r.settleByHead(doc, headed.Head(), how) {
		return nil
	}
	if m := how.member; m != nil && m.Sifted && r.settleByHead(doc, &source.Head{Mime: m.Mime, Withheld: true}, how) {
		return nil
	}
	doc.Path = cmp.Or(how.Name, doc.Path)
	if err := doc.read(b, file, source.HeadSize); err != nil {
		return err
	}
	if how.member != nil && how.member.Mime != "" {
		doc.Format, _ = extract.ForMime(how.member.Mime, r.ExtractOptions())
	} else if exclude.IsCredential(doc.Path, doc.Data) {
		return exclude.ErrPrivateKey
	} else {
		r.identify(doc, how.Prior)
	}
	if how.format != nil && how.format.Mime == doc.Format.Mime {
		doc.Format = *how.format
	}
	doc.Format = doc.Format.ForSize(doc.Size)
	if doc.Size <= extract.MaxBytes && !doc.Format.Members && doc.Format.Lane == extract.Slow && how.Lane == extract.Plain {
		return errSlow
	}
	if doc.Partial && r.needsAll(doc, how) {
		if err := r.readRest(ctx, doc, b, file, how); err != nil {
			return err
		}
	}
	closeFile()
	if doc.Data, err = b.load(ctx, r.budgetFor(how, b.size), doc.staysOnDisk(b.size)); err != nil {
		return err
	}
	doc.sum()
	return nil
}

func (r *Reader) readRest(ctx context.Context, doc *Document, b *buffer, file io.Reader, how Request) (err error) {
	if size := doc.expected(extract.MaxBytes); doc.staysOnDisk(size) {
		err = b.spill()
	} else {
		err = b.reserve(ctx, r.budgetFor(how, size), size)
	}
	if err != nil {
		return err
	}
	return doc.read(b, file, extract.MaxBytes)
}

// expected is how many of a file's first limit bytes there may be, and at least 1.
func (doc *Document) expected(limit int) int {
	if doc.Size < 0 {
		return limit
	}
	return int(min(max(doc.Size, 1), int64(limit)))
}

// staysOnDisk reports whether bytes of this size are only to be hashed and passed on.
func (doc *Document) staysOnDisk(size int) bool {
	return size > extract.MaxText || size > maxLoaded && (doc.Format.Lane != extract.Plain || doc.Format.Extractor == "")
}

// needsAll reports whether a file of a known format is to be read past its head.
func (r *Reader) needsAll(doc *Document, how Request) bool {
	if how.member != nil && doc.Format.Members {
		return false
	}
	// A document that was known whole stays so, or its etag would change.
	wasWhole := how.Prior != nil && !how.Prior.Partial && how.Prior.Size == doc.Size
	return doc.Size <= extract.MaxBytes && (doc.Format.Extractor != "" && !doc.Format.Members || how.Whole || wasWhole || r.KeepsOriginals() || doc.Size < 0)
}

// settleByHead completes a document with none of its bytes, where its host's word
// on the head is enough.
func (r *Reader) settleByHead(doc *Document, head *source.Head, how Request) bool {
	if head == nil || how.Name != "" || !head.Withheld && (doc.Size <= source.HeadSize || how.Prior != nil && how.Prior.MimeGiven) {
		return false
	}
	doc.Format, _ = extract.ForMime(head.Mime, r.ExtractOptions())
	doc.Format = doc.Format.ForSize(doc.Size)
	if head.Withheld && how.Whole || !head.Withheld && r.needsAll(doc, how) {
		return false
	}
	doc.Size, doc.Partial = max(doc.Size, 0), true
	doc.Digest = doc.partialDigest(head.Sum)
	return true
}

// read goes on until the file ends, or has proved longer than limit.
func (doc *Document) read(b *buffer, file io.Reader, limit int) error {
	ended, err := b.fill(file, limit+1)
	if err != nil {
		return fmt.Errorf("read %s: %w", doc.Path, err)
	}
	doc.Partial = !ended || b.size > limit
	doc.Data, err = b.mapped()
	return err
}

// NewDocument describes bytes that are about to be written to path.
func (r *Reader) NewDocument(path string, data []byte, like *model.Record) *Document {
	doc := &Document{Entry: source.Entry{Path: path}, Data: data}
	r.identify(doc, like)
	doc.sum()
	return doc
}

// identify sets a document's format. A type that a writer named stays with it.
func (r *Reader) identify(doc *Document, prior *model.Record) {
	if doc.mimeGiven = prior != nil && prior.MimeGiven; doc.mimeGiven {
		doc.Format, _ = extract.ForMime(prior.Mime, r.ExtractOptions())
	} else {
		doc.Format = extract.Detect(doc.Path, doc.Data, r.ExtractOptions())
	}
}

// sum sets a document's digest, and the size of a whole one.
func (doc *Document) sum() {
	if !doc.Partial {
		doc.Size, doc.Digest = int64(len(doc.Data)), sha256.Sum256(doc.Data)
	} else {
		doc.Size = max(doc.Size, int64(len(doc.Data)))
		doc.Digest = doc.partialDigest(sha256.Sum256(doc.Data[:source.HeadSize]))
	}
	doc.Format = doc.Format.ForSize(doc.Size)
}

func (doc *Document) partialDigest(head [sha256.Size]byte) model.Digest {
	return sha256.Sum256(fmt.Appendf(nil, "%x %d %d", head, doc.Size, doc.Modified.Unix()))
}
