package extract

import (
	"bytes"
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/gabriel-vasile/mimetype"

	"inseam/indexer/extract/charset"
	"inseam/indexer/extract/mail"
	"inseam/storage/blob"
)

// headSize is how much of a file decides whether it is text.
const headSize = 4096

// Detect returns a file's format, judged by its content and refined by its
// name. data is the whole file, or at least its first MiB.
func Detect(name string, data []byte, o Options) Format {
	f, _ := ForMime(detectMime(name, data), o)
	return f
}

func detectMime(name string, data []byte) string {
	extension := extension(name)
	if head, ok := textHead(data); ok {
		return textType(extension, head)
	}
	mime := sniff(data)
	switch named := documentType(extension); {
	case mime == mimeZip, bytes.HasPrefix(data, []byte(zipMagic)):
		return zipType(data, mime, named)
	case bytes.HasPrefix(data, []byte(oleMagic)):
		return oleType(data, mime, named)
	case bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF-")) && (mime == mimeBinary || named == mimePDF):
		return mimePDF
	case bytes.HasPrefix(data, []byte(`{\rtf`)):
		return mimeRTF
	case decompressors[mime] != nil && holdsMembers(name, mime, data):
		return mimeCompressedArchive
	case mime != mimeBinary && !isTextType(mime):
		return mime
	case named == mimeMail, named == mimeMbox: // perhaps with a binary attachment
		return cmp.Or(mailType(data[:min(len(data), headSize)], true), mimeBinary)
	case named != "" && readers[named].traits&(source|ambiguous) == 0:
		return named // broken, and reported as such
	}
	return mimeBinary
}

// sniff returns the media type that the content alone suggests.
func sniff(data []byte) string {
	mime, _, _ := strings.Cut(mimetype.Detect(data).String(), ";")
	return mime
}

// textHead returns the start of data, with ASCII readable as such, if data is
// text. Text may have stray control characters: one in a hundred, or one in
// ten if it is otherwise sound UTF-8, as exports padded with zeros are.
func textHead(data []byte) ([]byte, bool) {
	head := data[:min(len(data), headSize)]
	wide := charset.Wide(head)
	if wide {
		head, _ = charset.Decode(head, "")
	}
	controls, allowed := countControls(head), len(head)/100
	switch {
	case wide:
		controls += bytes.Count(head, []byte("\ufffd")) // halves of pairs, as random bytes have
		allowed++
	case controls == 0:
	case hasSignature(data):
		return nil, false
	case len(head) > 2 && len(bytes.ToValidUTF8(head, nil)) >= min(len(head), headSize-utf8.UTFMax):
		allowed = 1 + len(head)/10
	}
	return bytes.TrimPrefix(head, []byte("\xef\xbb\xbf")), controls <= allowed
}

// hasSignature reports whether data is of a known binary format.
func hasSignature(data []byte) bool {
	mime := sniff(data)
	return mime != mimeBinary && mime != mimeMail && !isTextType(mime)
}

// isControl is 1 for the bytes that text does not use. Logs do use the bell,
// backspace and escape.
var isControl = [256]uint8{
	0: 1, 1: 1, 2: 1, 3: 1, 4: 1, 5: 1, 6: 1, 14: 1, 15: 1, 16: 1, 17: 1, 18: 1, 19: 1,
	20: 1, 21: 1, 22: 1, 23: 1, 24: 1, 25: 1, 26: 1, 28: 1, 29: 1, 30: 1, 31: 1,
}

func countControls(data []byte) int {
	n := 0
	for _, b := range data {
		n += int(isControl[b])
	}
	return n
}

// textType returns the type of a file that starts with this text.
func textType(extension string, head []byte) string {
	start := bytes.TrimLeft(head, " \t\r\n")
	named := documentType(extension)
	switch {
	case bytes.HasPrefix(start, []byte("%PDF-")), named == mimePDF && bytes.Contains(head, []byte("%PDF-")):
		return mimePDF
	case bytes.HasPrefix(start, []byte(`{\rtf`)):
		return mimeRTF
	case extension == "json" && isNotebook(start):
		return mimeNotebook
	case named == mimeEmlx, isAppleMail(head):
		return mimeEmlx
	}
	if mime, ok := sourceTypes[extension]; ok {
		return mime
	}
	if mime := mailType(start, named == mimeMail || named == mimeMbox); mime != "" {
		if named == mimeMail {
			return mimeMail // Some programs save a message with its separator.
		}
		return mime
	}
	switch {
	case named == mimeHTML, named == mimeXHTML:
		return named
	case len(start) == 0:
		return mimeText
	case start[0] == '{' && (named == mimeNotebook || isNotebook(start)):
		return mimeNotebook
	case start[0] == '<' && isPage(start, named != "" && readers[named].traits&ambiguous == 0):
		return mimeHTML
	case extension != "txt" && (start[0] == '<' || start[0] == '{' || bytes.HasPrefix(start, []byte("#!"))):
		if mime := sniff(start); mime != mimeHTML && mime != mimeXHTML && isTextType(mime) {
			return mime
		}
	}
	return mimeText
}

// isPage reports whether markup is a whole web page. A mere table will do in
// a file that poses as an Office document, as many exports do.
func isPage(start []byte, posing bool) bool {
	lower := bytes.ToLower(start[:min(len(start), 1024)])
	has := func(tag string) bool { return bytes.Contains(lower, []byte(tag)) }
	return has("<!doctype html") || has("<html") || posing && has("<table")
}

func isAppleMail(head []byte) bool {
	message, ok := mail.AppleMessage(head)
	return ok && mailType(message, false) == mimeMail
}

func isNotebook(start []byte) bool {
	has := func(key string) bool { return bytes.Contains(start, []byte(key)) }
	return bytes.HasPrefix(start, []byte("{")) && (has(`"cells"`) && has(`"cell_type"`) || has(`"nbformat"`))
}

// mailType returns the type of text that starts with a mail's header, or "".
// Unless the name says mail, it takes a field that only programs write, since
// a memo starts with From and To as well.
func mailType(start []byte, named bool) string {
	if blob.LineEnd(start) == '\r' {
		start = bytes.ReplaceAll(start, []byte("\r"), []byte("\n"))
	}
	mime := ""
	if bytes.HasPrefix(start, []byte("From ")) {
		_, start, _ = bytes.Cut(start, []byte("\n"))
		mime = mimeMbox
	}
	fields, technical := 0, false
	for line := range bytes.Lines(start) {
		if fields > 0 && (line[0] == ' ' || line[0] == '\t') {
			continue
		}
		name, _, ok := bytes.Cut(line, []byte(":"))
		if !ok || bytes.ContainsAny(name, " \t<{\"") {
			break
		}
		fields++
		switch strings.ToLower(string(name)) {
		case "message-id", "received", "mime-version", "return-path", "delivered-to":
			technical = true
		}
	}
	if fields > 0 && named || fields > 1 && (technical || mime == mimeMbox) {
		return cmp.Or(mime, mimeMail)
	}
	return ""
}

// LaneByName guesses a file's lane before its bytes are at hand.
func LaneByName(name string) Lane {
	if documentType(extension(name)) != "" {
		return Slow
	}
	return Plain
}
