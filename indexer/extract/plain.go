package extract

import (
	"inseam/indexer/extract/charset"
	"inseam/indexer/extract/markdown"
	"inseam/storage/blob"
)

func readPlain(f Format, data []byte) Result {
	text, _ := charset.Decode(data, "")
	if len(text) > MaxText {
		return refusal(markdown.ErrTooMuchText)
	}
	result := Result{Text: text}
	if m, ok := markups[f.Mime]; ok {
		result.Label = blob.Label{Title: markdown.Title(m.title(text))}
	}
	return result
}
