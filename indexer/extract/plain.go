package extract

import (
	"inseam/indexer/extract/charset"
	"inseam/indexer/extract/markdown"
)

// EncodingField is the field of a text whose encoding had to be guessed from
// too little. Its letters beyond ASCII may be wrong.
const EncodingField = "encoding"

func readPlain(f Format, data []byte) Result {
	text, enc := charset.Decode(data, "")
	if len(text) > MaxText {
		return refusal(markdown.ErrTooMuchText)
	}
	result := Result{Text: text}
	if m, ok := markups[f.Mime]; ok {
		result.Label.Title = markdown.Title(m.title(text))
	}
	if enc.Unsure() {
		result.Label.Fields = result.Label.Fields.With(EncodingField, "unsure, read as "+enc.String())
	}
	return result
}
