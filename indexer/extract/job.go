package extract

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"

	"inseam/indexer/extract/markdown"
	"inseam/indexer/extract/pdf"
)

// maxEmbedding is how deep files inside files are followed.
const maxEmbedding = 4

// tools is what a worker keeps from one file to the next.
type tools struct {
	cacheDir string
	pdf      *pdf.Engine
	// fault is a failure of this machine's while the current file was read,
	// for which the file must not be blamed.
	fault error
}

// job is the reading of one file.
type job struct {
	*tools
	w     *markdown.Writer
	embed markdown.Embed
	// readInner is a field, since the table of readers cannot refer to itself.
	readInner func(io.Reader) (Result, error)
	depth     int     // how many files this one is inside
	content   *Result // what a compressed file holds, in place of w's text
	ocr       bool
	scans     bool // some page needs OCR
}

// read extracts a file in this process.
func (t *tools) read(f Format, data []byte, depth int) (result Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result = refusal(fmt.Errorf("%w: %v", errCrashed, cause))
		}
	}()
	j := &job{tools: t, w: new(markdown.Writer), depth: depth, ocr: f.Lane == OCR}
	j.readInner = func(r io.Reader) (Result, error) {
		f, content, err := unpack(r)
		if err != nil {
			return Result{}, err
		}
		return t.readAny(f, content, depth+1), nil
	}
	j.embed = func(name, mime string, data []byte) string { return t.embedded(name, mime, data, depth+1) }
	read := readerFor(f.Mime, data).read
	if read == nil {
		return refusal(fmt.Errorf("%w: it holds %s", markdown.ErrNoText, f.Mime))
	}
	err := cmp.Or(read(j, data), j.w.Err())
	switch {
	case err != nil:
		result = refusal(err)
	case j.content != nil:
		result = *j.content
	case len(j.w.Text()) > 0 || f.Textual:
		result = Result{Text: j.w.Text(), Label: j.w.Label()}
	case j.scans && !j.ocr:
		result = refusal(fmt.Errorf("%w: the pages are pictures, which only OCR can read", markdown.ErrNoText))
	default:
		result = refusal(fmt.Errorf("%w: no words were found in it", markdown.ErrNoText))
	}
	if j.scans && strings.HasSuffix(f.Extractor, withoutScans) {
		result.Then = new(f.scanned())
	}
	return result
}

// readerFor looks into an envelope again. Detect may have had only the start
// of the file and its name to go by.
func readerFor(mime string, data []byte) reader {
	if readers[mime].traits&container != 0 {
		if bytes.HasPrefix(data, []byte(oleMagic)) {
			if oleType(data, sniff(data), mime) == mimeOutlook {
				return readers[mimeOutlook]
			}
			return readers[mimeOLE]
		}
		if f, _ := ForMime(zipType(data, sniff(data), mime), Options{}); readers[f.Mime].traits&container != 0 {
			return readers[f.Mime]
		}
	}
	return readers[mime]
}

// embedded returns the text of an attachment. One that cannot be read costs
// its message nothing.
func (t *tools) embedded(name, mime string, data []byte, depth int) string {
	f := Detect(name, data, Options{})
	if f.Mime == mimeText && mime == mimeHTML {
		f, _ = ForMime(mime, Options{})
	}
	if f.Extractor == "" || depth > maxEmbedding || strings.HasPrefix(f.Mime, "image/") {
		return ""
	}
	return string(t.readAny(f, data, depth).Text)
}

// readAny is read for plain text too.
func (t *tools) readAny(f Format, data []byte, depth int) Result {
	if f.Lane == Plain {
		return readPlain(f, data)
	}
	return t.read(f, data, depth)
}

func (t *tools) startPDF() (err error) {
	if t.pdf == nil {
		if t.pdf, err = pdf.NewEngine(t.cacheDir); err != nil {
			t.fault = fmt.Errorf("start the PDF engine: %w", err)
		}
	}
	return err
}

func readPDF(j *job, data []byte) (err error) {
	if err := j.startPDF(); err != nil {
		return err
	}
	var recognize pdf.Recognize
	if j.ocr {
		recognize = j.recognizePage
	}
	j.scans, err = j.pdf.Read(j.w, data, recognize)
	return err
}
