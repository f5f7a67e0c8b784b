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

func readPlain(f Format, data []byte) Result {
	text, enc := charset.Decode(data, "")
	if len(text) > MaxText {
		return refusal(markdown.ErrTooMuchText)
	}
	result := Result{Text: text}
	if m, ok := markups[f.Mime]; ok {
		result.Label.Title = markdown.Title(m.title(text))
	}
	if f.Mime == mimeMarkdown {
		result.Label.Fields = note.Fields(text)
	}
	if enc.Unsure() {
		result.Label.Fields = result.Label.Fields.With(schema.Encoding, "unsure, read as "+enc.String())
	}
	return result
}
