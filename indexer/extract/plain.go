package extract

import (
	"inseam/indexer/extract/charset"
	"inseam/indexer/extract/mail"
	"inseam/indexer/extract/markdown"
	"inseam/indexer/extract/note"
	"inseam/indexer/schema"
	"inseam/storage/model"
)

// FieldsOfText returns the function that finds the fields of a media type in its extracted
// text, or nil if that shows none.
func FieldsOfText(mime string) func(text []byte) model.Fields {
	switch mime {
	case mimeMarkdown:
		return note.Fields
	case mimeMail:
		return mail.FieldsOfText
	}
	return nil
}

// TitleOfText returns the title of a plain text, and false for a media type whose text
// does not tell.
func TitleOfText(mime string, text []byte) (string, bool) {
	m, ok := markups[mime]
	if !ok {
		return "", false
	}
	return markdown.Title(m.title(text)), true
}

func readPlain(f Format, data []byte) Result {
	text, enc := charset.Decode(data, "")
	if len(text) > MaxText {
		return refusal(markdown.ErrTooMuchText)
	}
	result := Result{Text: text}
	result.Label.Title, _ = TitleOfText(f.Mime, text)
	if f.Mime == mimeMarkdown {
		result.Label.Fields = note.Fields(text)
	}
	if enc.Unsure() {
		result.Label.Fields = result.Label.Fields.With(schema.Encoding, "unsure, read as "+enc.String())
	}
	return result
}
