package write

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	"inseam/indexer/extract"
	"inseam/indexer/extract/secret"
	"inseam/storage/model"
)

// Append adds text to the end of a document, which it creates if there is none.
type Append struct{ Text string }

// Apply implements Op.
func (a Append) Apply(ctx context.Context, w *Writer, t Target) (Outcome, error) {
	return w.edit(ctx, t, len(a.Text), true, func(old string) ([]secret.Replacement, error) {
		return []secret.Replacement{{Start: len(old), End: len(old), Text: withLineEnds(old, a.Text)}}, nil
	})
}

// maxReplacements is the most places that one edit changes.
const maxReplacements = 100_000

var errTooMuchText = model.TooLarge.Errorf("it would pass 64 MiB of text; go on in another document")

// Replace changes the one place at which a document has Find, or with All each of them.
type Replace struct {
	Find, With string
	All        bool
}

// Apply implements Op.
func (r Replace) Apply(ctx context.Context, w *Writer, t Target) (Outcome, error) {
	if r.Find == "" {
		return Outcome{}, model.Invalid.Errorf("find is empty; give the exact text to replace, or use append")
	}
	return w.edit(ctx, t, len(r.Find)+len(r.With), false, r.plan)
}

// A plan says what to replace in a document's text, which it gets with its secrets masked.
type plan func(text string) ([]secret.Replacement, error)

// edit changes a document's text and nothing else: its encoding, byte-order mark
// and line ends stay.
func (w *Writer) edit(ctx context.Context, t Target, size int, appending bool, p plan) (Outcome, error) {
	if err := checkSize(size); err != nil {
		return Outcome{}, err
	}
	return w.change(ctx, t, inspection{bytes: true, incoming: size}, func(c *change) (Outcome, error) {
		c.appending = appending
		var old []byte
		var like *model.Record
		switch {
		case c.old == nil && !appending:
			return Outcome{}, c.notFound()
		case c.old == nil:
		case !c.old.record.Textual && c.old.record.Size > 0:
			return Outcome{}, model.Invalid.Errorf("%s is %s, not a text file, so it cannot be edited; write a new document", t.Path, c.old.record.Mime)
		default:
			old, like = c.old.doc.Data, c.old.record
		}
		var replaced int
		var changed []Excerpt
		data, err := c.recode(ctx, old, func(text string) ([]secret.Replacement, error) {
			replacements, err := p(text)
			replaced, changed = len(replacements), excerpts(text, replacements)
			return replacements, err
		})
		if len(data) > extract.MaxText {
			err = errTooMuchText
		}
		if err != nil {
			return Outcome{}, fmt.Errorf("%s: %w", t.Path, err)
		}
		out, err := c.put(ctx, c.reader.NewDocument(c.Path, data, like), nil)
		out.Changed = changed
		if !appending {
			out.Replaced = replaced
		}
		return out, err
	})
}

func (c *change) recode(ctx context.Context, data []byte, p plan) ([]byte, error) {
	text, encoding, err := extract.Decode(data)
	if err != nil {
		return nil, model.Invalid.Errorf("it cannot be edited as text: %w", err)
	}
	if back, err := encoding.Encode(text); err != nil || !bytes.Equal(back, data) {
		return nil, model.Invalid.Errorf("some of its bytes are not valid in its encoding, and an edit would change them; use write")
	}
	editor, err := c.editor(text)
	if err != nil {
		return nil, err
	}
	// An edit sees the text masked as a whole. An append sees nothing but its own lines.
	if !c.appending {
		if whole, inParts, err := c.secretsInParts(ctx, data); err != nil || !secret.Covers(whole, inParts) {
			return nil, cmp.Or(err, errMaskedInParts)
		}
	}
	replacements, err := p(editor.Masked)
	if err != nil {
		return nil, err
	}
	edited, err := editor.Apply(replacements)
	if err != nil {
		return nil, model.Conflict.Errorf("%w", err)
	}
	if data, err = encoding.Encode(edited); err != nil {
		return nil, model.Invalid.Errorf("%w; leave that out, or use write to save the document as UTF-8", err)
	}
	if editor.Masked != string(text) {
		if whole, inParts, err := c.secretsInParts(ctx, data); err != nil || !secret.Covers(inParts, whole) {
			return nil, cmp.Or(err, errMaskedInParts)
		}
	}
	return data, c.checkReadsAlike(data, edited)
}

func (r Replace) plan(text string) ([]secret.Replacement, error) {
	// Agents write \n whatever the file has.
	find, with := r.Find, withLineEnds(text, r.With)
	adapted := withLineEnds(text, find)
	if strings.Contains(text, adapted) {
		find = adapted
	}
	count := strings.Count(text, find)
	switch {
	case count == 0:
		return nil, model.Conflict.Errorf("find matches 0 times; read the document and copy the text exactly")
	case !r.All && strings.Index(text, find) != strings.LastIndex(text, find):
		// Count passes over matches that overlap.
		return nil, model.Conflict.Errorf("find matches %d times; add the text around the one you mean, or set all to replace each", max(count, 2))
	case count > maxReplacements:
		return nil, model.TooLarge.Errorf("find matches %d times, and one edit replaces %d at most; use write", count, maxReplacements)
	case int64(len(text))+int64(count)*int64(len(with)-len(find)) > extract.MaxText:
		return nil, errTooMuchText
	}
	replacements, end := make([]secret.Replacement, count), 0
	for i := range replacements {
		start := end + strings.Index(text[end:], find)
		end = start + len(find)
		replacements[i] = secret.Replacement{Start: start, End: end, Text: with}
	}
	return replacements, nil
}

// withLineEnds gives addition the line ends that most of text's lines have.
func withLineEnds(text, addition string) string {
	crlf := strings.Count(text, "\r\n")
	lf, cr := strings.Count(text, "\n")-crlf, strings.Count(text, "\r")-crlf
	end := "\r\n"
	if cr > crlf {
		end = "\r"
	}
	if max(crlf, cr) <= lf {
		return addition
	}
	return strings.NewReplacer("\r\n", end, "\n", end).Replace(addition)
}
