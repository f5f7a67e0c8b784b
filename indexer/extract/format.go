package extract

import (
	"cmp"
	"strings"
)

// Options are a host's choices about extraction.
type Options struct {
	OCR bool // read scans and pictures with tesseract; see OCRAvailable
}

// Lane says how costly a format is, so that callers can queue each apart.
type Lane int

// The lanes, quickest first.
const (
	Plain  Lane = iota // read in this process
	Slow               // read by a worker process
	OCR                // read by tesseract; belongs behind all other work
	Unpack             // read as members, each in its own way
)

// Format is what a file is, and how it will be read.
type Format struct {
	// Mime is the media type, without parameters.
	Mime string
	// Extractor is the reader's name, version and options, such as "pdf/1".
	// It is empty if there is nothing to extract.
	Extractor string
	Lane      Lane
	// Textual says that the bytes themselves are text, which may be edited.
	Textual bool
	// Source says that the extracted text differs from that textual source,
	// which should be stored too.
	Source bool
	// Expected says that a file of this format is missed if it has no text.
	// See LowersCoverage.
	Expected bool
	// Members says that the file has no text of its own, but holds documents. An
	// Unpacker reads those.
	Members bool
}

// LowersCoverage reports whether a file left without text for this reason
// counts against its host's coverage. A slide deck of pictures does not, but
// a locked or broken one does.
func (f Format) LowersCoverage(reason string) bool {
	if reason == "" || f.Extractor == "" {
		return false
	}
	return f.Expected || !strings.HasPrefix(reason, "no-text")
}

// ForMime returns the format of a media type, which may have parameters and
// any letter case. The second result says whether text can be extracted from
// it; the Format is usable either way.
func ForMime(mime string, o Options) (Format, bool) {
	mime, _, _ = strings.Cut(mime, ";")
	mime = strings.ToLower(strings.TrimSpace(mime))
	if canonical, ok := aliases[mime]; ok {
		mime = canonical
	}
	f := Format{Mime: mime}
	r, ok := readers[mime]
	switch {
	case holders[mime]:
		f.Extractor, f.Lane, f.Members = MembersExtractor, Slow, true
	case ok && r.traits&picture != 0 && !o.OCR:
	case ok:
		f.Extractor, f.Lane, f.Expected = r.extractor, Slow, r.traits&(picture|optional) == 0
		f.Textual, f.Source = r.traits&source != 0, r.traits&source != 0
		if r.traits&picture != 0 {
			f.Lane = OCR
		}
		if r.traits&scannable != 0 && o.OCR {
			f.Extractor += withoutScans
		}
	case isTextType(mime):
		f.Extractor, f.Textual, f.Expected = cmp.Or(markups[mime].extractor, textExtractor), true, true
	}
	return f, f.Extractor != ""
}

// The options of a scannable format's extractor while OCR is on.
const (
	withoutScans = "+noscans" // the file proved to have no scanned page
	withOCR      = "+ocr"
)

// Current reports whether a record of this type, made by this extractor,
// would be read the same way today.
func Current(mime, extractor string, o Options) bool {
	f, _ := ForMime(mime, o)
	return extractor == f.Extractor || extractor == MembersExtractor && f.Textual || strings.HasSuffix(f.Extractor, withoutScans) && extractor == f.scanned().Extractor
}

// Misfiled reports whether Detect no longer gives a file of this name the type
// that its record has, so that it must be read again.
func Misfiled(name, mime string) bool {
	switch documentType(extension(name)) {
	case mimeEmlx:
		return mime == mimeText
	case mimePages, mimeNumbers, mimeKeynote:
		return mime == mimeZip
	}
	return false
}

// scanned returns the format that reads f's scanned pages too.
func (f Format) scanned() Format {
	f.Extractor, f.Lane = strings.TrimSuffix(f.Extractor, withoutScans)+withOCR, OCR
	return f
}

func isTextType(mime string) bool {
	if strings.HasPrefix(mime, "text/") || strings.HasSuffix(mime, "+xml") || strings.HasSuffix(mime, "+json") {
		return true
	}
	subtype, _ := strings.CutPrefix(mime, "application/")
	switch strings.TrimPrefix(subtype, "x-") {
	case "json", "ndjson", "jsonl", "xml", "yaml", "toml", "sql", "javascript", "typescript", "sh", "subrip", "tex":
		return true
	}
	return false
}
