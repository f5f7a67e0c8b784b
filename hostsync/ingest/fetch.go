// Package ingest turns files into records. A Queue takes the files that a scan
// found changed; a Reader fetches each into a Document and prepares a Draft of its
// record; a batch commits the drafts. All hosts share budgets of bytes and cores.
package ingest

import (
	"inseam/hostsync/live"

	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"sync"

	"inseam/hostsync/exclude"
	"inseam/hostsync/source"
	"inseam/indexer/extract"
	"inseam/storage/model"
)

// buffers[n] has buffers of 1<<n bytes, up to source.HeadSize.
var buffers [21]sync.Pool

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
	// Brief promises one release, and no use of the bytes after it.
	Brief bool
	// open, if set, is used in place of the source's Open.
	open source.Opener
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

// Fetch reads as much of a file as its record needs. The caller releases it.
func (r *Reader) Fetch(ctx context.Context, e source.Entry, how Request) (*Document, error) {
	lease, err := r.leaseFile(ctx, how.Lane, e.Size)
	if err != nil {
		return nil, err
	}
	doc := &Document{Entry: e, Release: lease.release}
	if class := bits.Len64(uint64(e.Size)); how.Brief && class < len(buffers) {
		buffer, _ := buffers[class].Get().(*[]byte)
		if buffer == nil {
			buffer = new(make([]byte, 0, 1<<class))
		}
		doc.Data, doc.Release = *buffer, func() { buffers[class].Put(buffer); lease.release() }
	}
	err = r.Download(ctx, doc, how)
	lease.expiry.Stop()
	if err != nil {
		doc.Release()
		return nil, err
	}
	return doc, nil
}

// Download is Fetch outside the budgets, into a document that has its Entry.
func (r *Reader) Download(ctx context.Context, doc *Document, how Request) error {
	if how.open == nil {
		how.open = func(ctx context.Context) (io.ReadCloser, error) { return r.host.Source.Open(ctx, doc.Path) }
	}
	file, err := how.open(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if headed, ok := file.(source.Headed); ok && r.settleByHead(doc, headed.Head(), how) {
		return nil
	}
	doc.Path = cmp.Or(how.Name, doc.Path)
	if err := doc.read(file, source.HeadSize); err != nil {
		return err
	}
	if exclude.IsCredential(doc.Path, doc.Data) {
		return exclude.ErrPrivateKey
	}
	r.identify(doc, how.Prior)
	if how.format != nil && how.format.Mime == doc.Format.Mime {
		doc.Format = *how.format
	}
	if doc.Size <= extract.MaxBytes && doc.Format.Lane == extract.Slow && how.Lane == extract.Plain {
		return errSlow
	}
	if doc.Partial && r.needsAll(doc, how) {
		if err := doc.read(file, extract.MaxBytes); err != nil {
			return err
		}
	}
	doc.sum()
	return nil
}

// needsAll reports whether a file of a known format is to be read past its head.
func (r *Reader) needsAll(doc *Document, how Request) bool {
	// A document that was known whole stays so, or its etag would change.
	wasWhole := how.Prior != nil && !how.Prior.Partial && how.Prior.Size == doc.Size
	return doc.Size <= extract.MaxBytes && (doc.Format.Extractor != "" || how.Whole || wasWhole || r.KeepsOriginals() || doc.Size < 0)
}

// settleByHead completes a document with none of its bytes, where its host's word
// on the head is enough.
func (r *Reader) settleByHead(doc *Document, head *source.Head, how Request) bool {
	if head == nil || doc.Size <= source.HeadSize || how.Name != "" || how.Prior != nil && how.Prior.MimeGiven {
		return false
	}
	if doc.Format, _ = extract.ForMime(head.Mime, r.ExtractOptions()); r.needsAll(doc, how) {
		return false
	}
	doc.Partial = true
	doc.sumPartial(head.Sum)
	return true
}

// read appends to the data until the file ends, or has proved longer than limit.
func (doc *Document) read(file io.Reader, limit int) error {
	for len(doc.Data) <= limit {
		if room := int(min(doc.Size, int64(limit))) + 1 - len(doc.Data); room > 0 {
			doc.Data = slices.Grow(doc.Data, room)
		} else {
			doc.Data = slices.Grow(doc.Data, 512)
		}
		n, err := file.Read(doc.Data[len(doc.Data):min(cap(doc.Data), limit+1)])
		doc.Data = doc.Data[:len(doc.Data)+n]
		if errors.Is(err, io.EOF) {
			doc.Partial = false
			return nil
		}
		if err != nil {
			return fmt.Errorf("read %s: %w", doc.Path, err)
		}
	}
	doc.Partial = true
	return nil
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
		return
	}
	doc.Size = max(doc.Size, int64(len(doc.Data)))
	doc.sumPartial(sha256.Sum256(doc.Data[:source.HeadSize]))
}

func (doc *Document) sumPartial(head [sha256.Size]byte) {
	doc.Digest = sha256.Sum256(fmt.Appendf(nil, "%x %d %d", head, doc.Size, doc.Modified.Unix()))
}
