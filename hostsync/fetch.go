package hostsync

import (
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
	"inseam/storage"
	"inseam/storage/model"
)

// headSize is how much of every file is read. That decides whether the rest is.
const headSize = source.HeadSize

// buffers[n] has buffers of 1<<n bytes, up to headSize.
var buffers [21]sync.Pool

// errSlow sends a file that turned out to be of a slow format to that lane.
var errSlow = errors.New("slow format")

// document is a file's bytes, with what is known of them before extraction.
type document struct {
	source.Entry
	data []byte
	// partial says that data is only the file's head.
	partial bool
	digest  model.Digest
	format  extract.Format
	// mimeGiven says that a writer named the format.
	mimeGiven bool
	// ocr allows OCR now; afresh allows no stored blob to be trusted.
	ocr, afresh bool
	// release returns the memory's budget, after which data is not used.
	release func()
}

// fetching is how a file is to be fetched.
type fetching struct {
	// lane is the caller's. A file of a slower format is refused with errSlow.
	lane extract.Lane
	// format, if set, is used in place of a detected one of the same type.
	format *extract.Format
	prior  *model.Record
	// whole asks for all bytes, even of a file that has no text.
	whole bool
	// name, if not empty, is the path by which the document is to be known.
	name string
	// brief promises one release, and no use of the bytes after it.
	brief bool
	// open, if set, is used in place of the source's Open.
	open source.Opener
}

func (w *worker) extractOptions() extract.Options { return extract.Options{OCR: w.host.OCR} }
func (w *worker) keepsOriginals() bool            { return w.host.KeepOriginals || w.host.Kind == model.Pad }

// fetch reads as much of a file as its record needs. The caller releases it.
func (w *worker) fetch(ctx context.Context, e source.Entry, how fetching) (*document, error) {
	lease, err := w.shares.leaseFile(ctx, how.lane, e.Size)
	if err != nil {
		return nil, err
	}
	doc := &document{Entry: e, release: lease.release}
	if class := bits.Len64(uint64(e.Size)); how.brief && class < len(buffers) {
		buffer, _ := buffers[class].Get().(*[]byte)
		if buffer == nil {
			buffer = new(make([]byte, 0, 1<<class))
		}
		doc.data, doc.release = *buffer, func() { buffers[class].Put(buffer); lease.release() }
	}
	err = w.download(ctx, doc, how)
	if lease.expiry.Stop(); err != nil {
		doc.release()
		return nil, err
	}
	return doc, nil
}

func (w *worker) download(ctx context.Context, doc *document, how fetching) error {
	if how.open == nil {
		how.open = func(ctx context.Context) (io.ReadCloser, error) { return w.src.Open(ctx, doc.Path) }
	}
	file, err := how.open(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if headed, ok := file.(source.Headed); ok && w.settleByHead(doc, headed.Head(), how) {
		return nil
	}
	doc.Path = cmp.Or(how.name, doc.Path)
	if err := doc.read(file, headSize); err != nil {
		return err
	}
	if exclude.IsPrivateKey(doc.data) {
		return exclude.ErrPrivateKey
	}
	w.identify(doc, how.prior)
	if how.format != nil && how.format.Mime == doc.format.Mime {
		doc.format = *how.format
	}
	if doc.Size <= extract.MaxBytes && doc.format.Lane == extract.Slow && how.lane == extract.Plain {
		return errSlow
	}
	if doc.partial && w.needsAll(doc, how) {
		if err := doc.read(file, extract.MaxBytes); err != nil {
			return err
		}
	}
	doc.sum()
	return nil
}

// needsAll reports whether a file of a known format is to be read past its head.
func (w *worker) needsAll(doc *document, how fetching) bool {
	// A document that was known whole stays so, or its etag would change.
	wasWhole := how.prior != nil && !how.prior.Partial && how.prior.Size == doc.Size
	return doc.Size <= extract.MaxBytes && (doc.format.Extractor != "" || how.whole || wasWhole || w.keepsOriginals() || doc.Size < 0)
}

// settleByHead completes a document with none of its bytes, where its host's word
// on the head is enough.
func (w *worker) settleByHead(doc *document, head *source.Head, how fetching) bool {
	if head == nil || doc.Size <= headSize || how.name != "" || how.prior != nil && how.prior.MimeGiven {
		return false
	}
	if doc.format, _ = extract.ForMime(head.Mime, w.extractOptions()); w.needsAll(doc, how) {
		return false
	}
	doc.partial = true
	doc.sumPartial(head.Sum)
	return true
}

// read appends to the data until the file ends, or has proved longer than limit.
func (doc *document) read(file io.Reader, limit int) error {
	for len(doc.data) <= limit {
		if room := int(min(doc.Size, int64(limit))) + 1 - len(doc.data); room > 0 {
			doc.data = slices.Grow(doc.data, room)
		} else {
			doc.data = slices.Grow(doc.data, 512)
		}
		n, err := file.Read(doc.data[len(doc.data):min(cap(doc.data), limit+1)])
		doc.data = doc.data[:len(doc.data)+n]
		if errors.Is(err, io.EOF) {
			doc.partial = false
			return nil
		}
		if err != nil {
			return fmt.Errorf("read %s: %w", doc.Path, err)
		}
	}
	doc.partial = true
	return nil
}

// identify sets a document's format. A type that a writer named stays with it.
func (w *worker) identify(doc *document, prior *model.Record) {
	if doc.mimeGiven = prior != nil && prior.MimeGiven; doc.mimeGiven {
		doc.format, _ = extract.ForMime(prior.Mime, w.extractOptions())
	} else {
		doc.format = extract.Detect(doc.Path, doc.data, w.extractOptions())
	}
}

// sum sets a document's digest, and the size of a whole one.
func (doc *document) sum() {
	if !doc.partial {
		doc.Size, doc.digest = int64(len(doc.data)), sha256.Sum256(doc.data)
		return
	}
	doc.Size = max(doc.Size, int64(len(doc.data)))
	doc.sumPartial(sha256.Sum256(doc.data[:headSize]))
}

func (doc *document) sumPartial(head [sha256.Size]byte) {
	doc.digest = sha256.Sum256(fmt.Appendf(nil, "%x %d %d", head, doc.Size, doc.Modified.Unix()))
}

func (w *worker) recordAt(path string) (*model.Record, error) {
	return storage.Look(w.store, func(v *storage.View) (*model.Record, error) { return v.RecordAt(w.host.ID, path) })
}
