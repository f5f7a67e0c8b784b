package meaning

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"path"
	"regexp"
	"strings"

	"inseam/indexer/meaning/vectors"
	"inseam/indexer/outline"
	"inseam/indexer/passage"
	"inseam/storage/blob"
	"inseam/storage/model"
)

// cutVersion changes whenever the same text would give other passages. They are then
// cut afresh, and only those that differ are embedded.
const cutVersion = 1

// The passages that are embedded are shorter than the index's, since a vector blurs
// what a long one says. A note says most things only once, so each of its paragraphs gets one.
var (
	proseSize = passage.Size{Section: 300, Min: 700, Max: 1700}
	noteSize  = passage.Size{Section: 200, Min: 700, Max: 2200}
	codeSize  = passage.Size{Section: 1200, Min: 1400, Max: 2400}
)

// priority orders the documents that wait for vectors.
type priority uint8

const (
	prose priority = iota
	longProse
	code
	data
	never
)

const (
	longText = 1 << 20
	// A note is prose of up to maxNote bytes.
	maxNote = 8 << 10
	// Past maxData bytes, a table or a file of data is not embedded, and in any other
	// text the passages that are mostly numbers are not.
	maxData = 64 << 10
	// maxHeading bounds the title and the heading that go before a passage, in bytes.
	maxHeading = 200
)

var (
	machineMade    = regexp.MustCompile(`(?i)(\.(log|lock|sum|map|svg)|[.-]min\.(js|css)|-lock\.(json|yaml)|\.pb\.\w+|_pb2\.py)([.-]\d+)*(\.(gz|xz|bz2|zst))?$`)
	paragraphBreak = regexp.MustCompile(`\r?\n\s*\n`)
	dataType       = regexp.MustCompile(`csv|tab-separated|json$|[/+]xml$|yaml|sql|spreadsheet|ms-excel|apple\.numbers`)
)

func priorityOf(r *model.Record) priority {
	mime, _, _ := strings.Cut(r.Mime, ";")
	isData := dataType.MatchString(mime) && !strings.Contains(mime, "xhtml") && !strings.Contains(mime, "ipynb")
	switch {
	case !r.HasText(), machineMade.MatchString(path.Base(r.Path)), isData && (r.Size > maxData || model.IsPart(r.Path)):
		return never
	case isData:
		return data
	case !outline.SyntaxOf(mime).Prose():
		return code
	case r.Size > longText, model.IsPart(r.Path):
		return longProse
	}
	return prose
}

// Stamp names all that a record's vectors are made from. A move does not change it.
func Stamp(r *model.Record) uint64 {
	return hash(fmt.Appendln(r.Text[:len(r.Text):len(r.Text)], cutVersion, r.Masked(), r.Mime, r.Title))
}

func hash(data []byte) uint64 {
	sum := sha256.Sum256(data)
	return binary.LittleEndian.Uint64(sum[:])
}

// document is a text, cut into the passages that get a vector.
type document struct {
	vectors.Document
	title    string
	text     []byte
	outline  *outline.Outline
	passages []vectors.Passage
}

func newDocument(r *model.Record, text []byte, label blob.Label) *document {
	d := &document{
		Document: vectors.Document{ID: r.ID, Space: r.Space(), Stamp: Stamp(r)},
		title:    r.Title, text: text, outline: outline.Of(r.Mime, text, label),
	}
	boilerplate := d.outline.Boilerplate
	for _, span := range cut(text, d.outline) {
		for len(boilerplate) > 0 && boilerplate[0].End < span.End {
			boilerplate = boilerplate[1:]
		}
		body := bytes.TrimSpace(text[span.Start:span.End])
		repeats := len(boilerplate) > 0 && boilerplate[0].Start <= span.Start
		if len(body) == 0 || repeats || len(text) > maxData && isNumbers(body) {
			continue
		}
		p := vectors.Passage{Start: span.Start, End: span.End}
		p.Key = hash(d.input(p))
		d.passages = append(d.passages, p)
	}
	return d
}

func cut(text []byte, o *outline.Outline) (spans []outline.Span) {
	switch {
	case o.Syntax == outline.Code && isGenerated(text):
		return nil
	case !o.Syntax.Prose():
		return passage.CutTo(codeSize, text, o)
	case len(text) > maxNote:
		return passage.CutTo(proseSize, text, o)
	}
	var paragraphs outline.Outline
	for _, at := range paragraphBreak.FindAllIndex(text, -1) {
		// A heading stays with its paragraph.
		if line := text[bytes.LastIndexByte(text[:at[0]], '\n')+1:]; line[0] != '#' {
			paragraphs.Pages = append(paragraphs.Pages, at[1])
		}
	}
	return passage.CutTo(noteSize, text, &paragraphs)
}

// input is what is embedded for a passage: itself, after the title and the heading that it lacks.
func (d *document) input(p vectors.Passage) (input []byte) {
	body, names := bytes.TrimSpace(d.text[p.Start:p.End]), []string{d.title}
	if n := d.outline.At(p.Start); n >= 0 && !d.outline.OnlyPages && d.outline.Sections[n].Title != d.title {
		names = append(names, d.outline.Sections[n].Title)
	}
	for _, name := range names {
		if name = name[:min(len(name), maxHeading)]; !bytes.Contains(body[:min(len(body), 2*maxHeading)], []byte(name)) {
			input = append(append(input, name...), '\n')
		}
	}
	// A single space stands for any run, as indentation only costs tokens.
	return bytes.ToValidUTF8(append(input, bytes.Join(bytes.Fields(body), []byte(" "))...), nil)
}

// isGenerated reports whether source code says that a program wrote it, or is minified.
func isGenerated(text []byte) bool {
	start := text[:min(len(text), 1000)]
	return bytes.Contains(start, []byte("DO NOT EDIT")) || bytes.Contains(start, []byte("@generated")) ||
		len(text) > maxData && len(text) > 500*(bytes.Count(text, []byte("\n"))+bytes.Count(text, []byte("\r")))
}

// isNumbers reports whether a passage has as many digits as a log or a table of figures.
func isNumbers(text []byte) bool {
	digits := 0
	for _, c := range text {
		if '0' <= c && c <= '9' {
			digits++
		}
	}
	return digits > len(text)/7
}

// Inputs returns the texts that are embedded for a document, so that a benchmark can give its peers the same.
func Inputs(mime, title string, text []byte) (inputs []string) {
	d := newDocument(&model.Record{Mime: mime, Title: title}, text, blob.Label{})
	for _, p := range d.passages {
		inputs = append(inputs, string(d.input(p)))
	}
	return inputs
}
