package ops

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"inseam/indexer/extract"
	"inseam/storage"
	"inseam/storage/blob"
	"inseam/storage/model"
)

const (
	// maxCompared is the largest document that is compared.
	maxCompared = 16 << 20
	// maxChanged is how much of each side is compared, from the first difference on.
	maxChanged   = 512 << 10
	contextLines = 3
)

// Diff is what differs between two states of a document.
type Diff struct {
	Hunks []*udiff.Hunk
	// Partial says that the changes go on past the last hunk.
	Partial bool
}

// Diff compares the states of a document that have these etags. An empty etag
// stands for no document.
func (s *Viewer) Diff(ctx context.Context, c Caller, address, before, after string) (*Diff, error) {
	p, err := s.locate(c, "read", model.Read, address)
	if err != nil {
		return nil, err
	}
	release, err := s.reader.wholeTexts.Take(ctx, 2*maxCompared)
	if err != nil {
		return nil, err
	}
	defer release()
	v := s.store.View()
	defer v.Close()
	old, err := s.textAt(v, c, p, before)
	if err != nil {
		return nil, err
	}
	changed, err := s.textAt(v, c, p, after)
	if err != nil {
		return nil, err
	}
	return compare(withLineFeeds(old), withLineFeeds(changed))
}

// withLineFeeds adds them to a text whose lines end in a carriage return alone.
func withLineFeeds(text []byte) string {
	if blob.LineEnd(text) == '\r' {
		return strings.ReplaceAll(string(text), "\r", "\r\n")
	}
	return string(text)
}

var (
	errNotKept          = model.NotFound.Errorf("the text from that time is no longer kept")
	errTooLongToCompare = model.TooLarge.Errorf("a document of over 16 MiB is not compared; download its versions instead")
)

func (s *Viewer) textAt(v *storage.View, c Caller, p place, etag string) ([]byte, error) {
	if etag == "" {
		return nil, nil
	}
	r, err := s.reader.readable(c, p, "")
	if err != nil || r.ETag() != etag {
		r, err = s.reader.version(v, c, p, etag)
	}
	switch {
	case err != nil && model.KindOf(err) == model.NotFound:
		return resultText(v, c, p, etag)
	case err != nil || r.Size == 0:
		return nil, err
	case r.InParts() && r.Size > maxCompared:
		return nil, errTooLongToCompare
	case r.InParts():
		return partsText(v, r)
	}
	return comparedText(v, r.ComparedText())
}

func partsText(v *storage.View, r *model.Record) ([]byte, error) {
	if r.Extractor == "" {
		return nil, model.Unavailable.Errorf("the document is still being read; try again in a moment")
	}
	text, err := v.Text(r)
	if err != nil {
		return nil, err
	}
	return text.Range(0, text.Size())
}

// resultText returns a state that a change left, and that was then changed on the host.
func resultText(v *storage.View, c Caller, p place, etag string) ([]byte, error) {
	all, err := versions(v, c, p)
	if i := slices.IndexFunc(all, func(version *storage.Version) bool { return version.Result.ETag == etag }); i >= 0 {
		return comparedText(v, all[i].Result.Text)
	}
	return nil, cmp.Or(err, errNotKept)
}

func comparedText(v *storage.View, key model.BlobKey) ([]byte, error) {
	if key.IsZero() {
		return nil, model.Invalid.Errorf("this document has no text to compare")
	}
	stored, err := v.Blob(key)
	if err != nil {
		return nil, err
	}
	if stored.Size() > maxCompared {
		return nil, errTooLongToCompare
	}
	text, err := stored.Bytes()
	if err == nil {
		text, _, err = extract.Decode(text)
	}
	return text, err
}

// compare leaves out the lines that both texts start and end with, so that a small
// change to a large document is cheap.
func compare(old, changed string) (*Diff, error) {
	head, tail, shorter := 0, 0, min(len(old), len(changed))
	for head < shorter && old[head] == changed[head] {
		head++
	}
	for tail < shorter-head && old[len(old)-1-tail] == changed[len(changed)-1-tail] {
		tail++
	}
	for range contextLines + 1 {
		head = max(strings.LastIndexByte(old[:head], '\n'), 0)
		if end := strings.IndexByte(old[len(old)-tail:], '\n'); end >= 0 {
			tail -= end + 1
		} else {
			tail = 0
		}
	}
	if head > 0 {
		head++
	}
	skipped := strings.Count(old[:head], "\n")
	old, changed = old[head:len(old)-tail], changed[head:len(changed)-tail]
	d := &Diff{Partial: max(len(old), len(changed)) > maxChanged}
	old, changed = old[:min(len(old), maxChanged)], changed[:min(len(changed), maxChanged)]
	unified, err := udiff.ToUnifiedDiff("", "", old, udiff.Lines(old, changed), contextLines)
	for _, hunk := range unified.Hunks {
		hunk.FromLine, hunk.ToLine = hunk.FromLine+skipped, hunk.ToLine+skipped
	}
	d.Hunks = unified.Hunks
	return d, err
}
