package storage

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"math"
	"slices"
	"sort"

	"inseam/storage/blob"
	"inseam/storage/model"
)

// Text reads a document's text by offsets and lines, whether that is one blob or the
// blobs of its parts. It is good while its view is open.
type Text struct {
	// Key is the same only for texts that are the same.
	Key    model.BlobKey
	pieces []piece
}

// piece is one blob of a Text. It starts at offset, with the byte after its header.
type piece struct {
	*blob.Reader
	part           model.Part
	offset, header int
}

func (p piece) end() int { return p.offset + p.Size() - p.header }

// BlobText returns one blob as a Text.
func (v *View) BlobText(key model.BlobKey) (*Text, error) {
	reader, err := v.Blob(key)
	return &Text{Key: key, pieces: []piece{{Reader: reader}}}, err
}

// Text returns the text of a record that ShowsText. A part that has none is left out.
func (v *View) Text(r *model.Record) (*Text, error) {
	if !r.InParts() {
		return v.BlobText(r.Text)
	}
	return v.TextUpTo(r, math.MaxInt)
}

// TextUpTo returns the text of a record's parts up to the number last.
func (v *View) TextUpTo(r *model.Record, last int) (*Text, error) {
	parts, err := v.Parts(r, last)
	if err != nil {
		return nil, err
	}
	parts = slices.DeleteFunc(parts, func(part *model.Record) bool { return !part.HasText() })
	if len(parts) == 0 {
		return nil, model.Unavailable.Errorf("no text of %s has been read yet; try again in a moment", r.Path)
	}
	return v.join(parts, func(part *model.Record) model.BlobKey { return part.Text })
}

// JoinedSource returns the bytes of a long text, where its present parts add up to them,
// and else nil. source chooses between a part's real bytes and its masked ones.
func (v *View) JoinedSource(r *model.Record, source func(*model.Record) model.BlobKey) (*Text, error) {
	now, err := v.RecordAt(r.Host, r.Path)
	if now == nil || !now.InParts() || now.ETag() != r.ETag() || now.Extractor == "" {
		return nil, err
	}
	parts, err := v.Parts(r, math.MaxInt)
	if len(parts) == 0 || err != nil || slices.ContainsFunc(parts, func(part *model.Record) bool { return source(part).IsZero() }) {
		return nil, err
	}
	t, err := v.join(parts, source)
	if err != nil {
		return nil, err
	}
	size := int64(0)
	for i, part := range parts {
		size += part.Size - int64(t.pieces[i].header)
	}
	if size != r.Size { // The parts of UTF-16 are in UTF-8.
		return nil, nil
	}
	return t, nil
}

// Sound reports whether all of a record's blobs can be read.
func (v *View) Sound(r *model.Record) bool {
	return !slices.ContainsFunc(r.Blobs(), func(key model.BlobKey) bool { return !key.IsZero() && checkBlob(v, key, nil) != nil })
}

// Parts returns the records of a long text's parts, in order, up to the number last.
func (v *View) Parts(r *model.Record, last int) (parts []*model.Record, err error) {
	var failed error
	err = v.Members(r.Host, r.Path, func(stamp model.Stamp) bool {
		number := model.PartAt(stamp.Path).Number
		if 0 < number && number <= last {
			var part *model.Record
			if part, failed = v.Record(stamp.ID); part != nil {
				parts = append(parts, part)
			}
		}
		return failed == nil && number <= last
	})
	return parts, cmp.Or(err, failed)
}

func (v *View) join(parts []*model.Record, key func(*model.Record) model.BlobKey) (t *Text, err error) {
	t = new(Text)
	for _, r := range parts {
		p := piece{part: model.PartAt(r.Path)}
		if p.Reader, err = v.Blob(key(r)); err != nil {
			return nil, err
		}
		if last := len(t.pieces) - 1; last >= 0 {
			p.offset = t.pieces[last].end()
			// To measure a header costs a block. A part of an earlier reading may have another.
			if before := t.pieces[last]; before.part.HeaderLine == p.part.HeaderLine && parts[last].Modified.Equal(r.Modified) {
				p.header = before.header
			}
		}
		if p.header == 0 && p.part.Header > 0 {
			if p.header, err = p.LineOffset(p.part.Header + 1); err != nil {
				return nil, err
			}
		}
		t.Key, t.pieces = joinKeys(t.Key, key(r)), append(t.pieces, p)
	}
	return t, nil
}

// OffsetInWhole returns the offset that is one in the last part.
func (t *Text) OffsetInWhole(offset int) (int, error) {
	last := t.pieces[len(t.pieces)-1]
	if offset >= last.header {
		return last.offset + offset - last.header, nil
	}
	header, err := t.LineOffset(last.part.HeaderLine)
	return header + offset, err
}

// Size returns the length in bytes.
func (t *Text) Size() int { return t.pieces[len(t.pieces)-1].end() }

// LineEnd returns the byte that ends lines.
func (t *Text) LineEnd() byte { return t.pieces[0].LineEnd() }

// Label returns what extraction found besides the text.
func (t *Text) Label() blob.Label { return t.pieces[0].Label() }

// lastPiece returns the last piece that passes, or the first.
func (t *Text) lastPiece(passes func(piece) bool) piece {
	return t.pieces[max(sort.Search(len(t.pieces), func(n int) bool { return !passes(t.pieces[n]) })-1, 0)]
}

func (t *Text) pieceAt(offset int) piece {
	return t.lastPiece(func(p piece) bool { return p.offset <= offset })
}

// Range returns n bytes from offset, or as many of them as there are.
func (t *Text) Range(offset, n int) ([]byte, error) {
	var all []byte
	for {
		p := t.pieceAt(offset)
		data, err := p.Range(offset-p.offset+p.header, n)
		if all == nil {
			all = data
		} else {
			all = append(all, data...)
		}
		offset, n = offset+len(data), n-len(data)
		if err != nil || len(data) == 0 || n == 0 {
			return all, err
		}
	}
}

// LineOffset returns where a line starts. Lines count from 1, and one past the end starts at Size.
func (t *Text) LineOffset(line int) (int, error) {
	// A part may start in the middle of its first line, so that one is looked for before it.
	p := t.lastPiece(func(p piece) bool { return p.part.Line < line })
	offset, err := p.LineOffset(line - p.part.LineInWhole(p.part.Header+1) + p.part.Header + 1)
	return p.offset + max(offset-p.header, 0), err
}

// LineAt returns the line that holds offset.
func (t *Text) LineAt(offset int) (int, error) {
	if offset == 0 {
		return 1, nil
	}
	p := t.pieceAt(offset)
	offset += p.header - p.offset
	start, line := p.Start(p.BlockAt(offset))
	before, err := p.Range(start, offset-start)
	return p.part.LineInWhole(line + bytes.Count(before, []byte{p.LineEnd()})), err
}

// Lines returns the number of lines. It does not count the empty one after a final line end.
func (t *Text) Lines() (int, error) {
	if t.Size() == 0 {
		return 0, nil
	}
	return t.LineAt(t.Size() - 1)
}

func joinKeys(a, b model.BlobKey) (joined model.BlobKey) {
	sum := sha256.Sum256(append(a[:], b[:]...))
	copy(joined[:], sum[:])
	return joined
}
