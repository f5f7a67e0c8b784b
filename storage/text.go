package storage

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"math"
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
	return v.joinParts(r, math.MaxInt)
}

// PartOffset returns what to add to an offset in a part for that in its whole text.
func (v *View) PartOffset(whole *model.Record, part model.Part) (int, error) {
	t, err := v.joinParts(whole, part.Number)
	if err != nil {
		return 0, err
	}
	last := t.pieces[len(t.pieces)-1]
	return last.offset - last.header, nil
}

// joinParts returns the text of a record's parts up to the number last.
func (v *View) joinParts(r *model.Record, last int) (*Text, error) {
	t := new(Text)
	var failed error
	err := v.Members(r.Host, r.Path, func(stamp model.Stamp) bool {
		part := model.PartAt(stamp.Path)
		if 0 < part.Number && part.Number <= last {
			failed = t.add(v, stamp.ID, part)
		}
		return failed == nil && part.Number <= last
	})
	if err = cmp.Or(err, failed); err == nil && t.pieces == nil {
		err = model.Unavailable.Errorf("no text of %s has been read yet; try again in a moment", r.Path)
	}
	return t, err
}

func (t *Text) add(v *View, id model.RecordID, part model.Part) error {
	r, err := v.Record(id)
	if r == nil || !r.HasText() {
		return err
	}
	p := piece{part: part}
	if p.Reader, err = v.Blob(r.Text); err != nil {
		return err
	}
	if last := len(t.pieces) - 1; last >= 0 {
		p.offset, p.header = t.pieces[last].end(), t.pieces[last].header
	}
	if p.header == 0 && p.part.Header > 0 {
		p.header, err = p.LineOffset(p.part.Header + 1)
	}
	t.Key, t.pieces = joinKeys(t.Key, r.Text), append(t.pieces, p)
	return err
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
