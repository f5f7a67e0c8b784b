package extract

import (
	"inseam/indexer/extract/iwork"
	"inseam/indexer/extract/mail"
	"inseam/indexer/extract/markdown"
	"inseam/indexer/extract/notebook"
	"inseam/indexer/extract/odf"
	"inseam/indexer/extract/ole"
	"inseam/indexer/extract/ooxml"
	"inseam/indexer/extract/rtf"
	"inseam/indexer/extract/title"
	"inseam/indexer/extract/web"
)

// textExtractor reads plain text. Raise an extractor's version when it would
// give other text for the same bytes: its files, and only they, are read again.
const textExtractor = "text/1"

// markups holds the plain text that has a title of its own.
var markups = map[string]struct {
	extractor string
	title     func(text []byte) string
}{
	mimeMarkdown: {"markdown/3", title.Markdown},
	mimeRST:      {"rst/1", title.ReStructuredText},
	mimeAsciiDoc: {"adoc/1", title.AsciiDoc},
	mimeOrg:      {"org/1", title.Org},
}

// reader is how a worker reads one format.
type reader struct {
	extractor string
	traits    traits
	read      func(*job, []byte) error
}

type traits uint8

const (
	source    traits = 1 << iota // the bytes are editable text too
	optional                     // often has no text
	picture                      // has text only for OCR
	scannable                    // may have pages that need OCR
	container                    // shares its envelope with other formats
	ambiguous                    // its extension has other uses too
)

// readers holds every format that is not plain text.
var readers = map[string]reader{
	mimePDF:      {"pdf/3", scannable, readPDF},
	mimeDocx:     {"docx/2", container, nested(ooxml.ReadDocument)},
	mimeXlsx:     {"xlsx/2", container, flat(ooxml.ReadWorkbook)},
	mimePptx:     {"pptx/2", container | optional, flat(ooxml.ReadSlides)},
	mimeDoc:      {"doc/2", container, flat(ole.Read)},
	mimeXls:      {"xls/2", container, flat(ole.Read)},
	mimePpt:      {"ppt/2", container | optional, flat(ole.Read)},
	mimeOLE:      {"ole/2", container | optional, flat(ole.Read)},
	mimeOdt:      {"odt/2", container, flat(odf.Read)},
	mimeOds:      {"ods/2", container, flat(odf.Read)},
	mimeOdp:      {"odp/2", container | optional, flat(odf.Read)},
	mimeOdg:      {"odg/2", container | optional, flat(odf.Read)},
	mimeEPUB:     {"epub/2", container, flat(web.ReadBook)},
	mimeRTF:      {"rtf/2", 0, flat(rtf.Read)},
	mimeHTML:     {"html/2", source, flat(web.ReadPage)},
	mimeXHTML:    {"html/2", source, flat(web.ReadPage)},
	mimeNotebook: {"ipynb/2", source, flat(notebook.Read)},
	mimeMail:     {"eml/3", 0, nested(mail.Read)},
	mimeMbox:     {MembersExtractor, 0, nested(mail.ReadBox)}, // as an attachment
	mimeEmlx:     {"emlx/1", 0, nested(mail.ReadApple)},
	mimeOutlook:  {"msg/1", container | ambiguous, nested(mail.ReadOutlook)},
	mimePages:    {"iwork/1", container | ambiguous, flat(iwork.Read)},
	mimeNumbers:  {"iwork/1", container | ambiguous, flat(iwork.Read)},
	mimeKeynote:  {"iwork/1", container | ambiguous | optional, flat(iwork.Read)},
	mimeGzip:     {"gzip/1", optional, compressed(gunzip)},
	mimeBzip2:    {"bzip2/1", optional, compressed(bunzip2)},
	mimeXz:       {"xz/1", optional, compressed(unxz)},
	mimeZstd:     {"zstd/1", optional, compressed(unzstd)},
	"image/png":  {"ocr/1", picture, readPicture},
	"image/jpeg": {"ocr/1", picture, readPicture},
	"image/tiff": {"ocr/1", picture, readPicture},
	"image/webp": {"ocr/1", picture, readPicture},
	"image/bmp":  {"ocr/1", picture, readPicture},
	"image/gif":  {"ocr/1", picture, readPicture},
}

// flat adapts a reader that needs only the bytes.
func flat(read func(*markdown.Writer, []byte) error) func(*job, []byte) error {
	return func(j *job, data []byte) error { return read(j.w, data) }
}

// nested adapts a reader whose files may hold files of any other format.
func nested(read func(*markdown.Writer, []byte, markdown.Embed) error) func(*job, []byte) error {
	return func(j *job, data []byte) error { return read(j.w, data, j.embed) }
}
