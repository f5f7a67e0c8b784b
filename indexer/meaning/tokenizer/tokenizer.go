// Package tokenizer turns text into a model's tokens, as the tokenizer.json of Hugging
// Face's tokenizers library describes. It has the three kinds that BERT-family
// encoders use: WordPiece, SentencePiece's Unigram and byte-level BPE.
package tokenizer

import (
	"iter"
	"strings"
	"unicode"
)

// Tokenizer is safe for concurrent use.
type Tokenizer struct {
	added       []addedToken
	normalizers []func(string) string
	splitters   []splitter
	model       vocabulary
	first, last int32
	// between separates the texts of a pair, and secondType is the second's token type.
	between    []int32
	secondType int
}

// splitter cuts text into words. No token crosses from one word into the next.
type splitter func(text string) iter.Seq[string]

// vocabulary appends the tokens of a word.
type vocabulary interface {
	appendWord(ids []int32, word string) []int32
	size() int
}

// addedToken is found in the text as it stands, ahead of all else.
type addedToken struct {
	ID      int32
	Content string
	LStrip  bool
	RStrip  bool
}

// Input is what an encoder reads.
type Input struct {
	IDs []int32
	// Second is where tokens of type 1 start, or len(IDs).
	Second int
}

// Size is one more than the highest token.
func (t *Tokenizer) Size() int {
	size := max(t.model.size(), int(t.first)+1, int(t.last)+1)
	for _, token := range t.added {
		size = max(size, int(token.ID)+1)
	}
	return size
}

// Encode returns the first tokens of a text, at most limit with the marks around them.
func (t *Tokenizer) Encode(text string, limit int) Input {
	ids := append(t.appendText([]int32{t.first}, text, limit-1), t.last)
	return Input{ids, len(ids)}
}

// EncodePair joins a query and a passage, of which the query gets at most half of limit.
func (t *Tokenizer) EncodePair(query, passage string, limit int) Input {
	ids := append(t.appendText([]int32{t.first}, query, limit/2), t.between...)
	second := len(ids)
	ids = append(t.appendText(ids, passage, limit-1), t.last)
	if t.secondType == 0 {
		second = len(ids)
	}
	return Input{ids, second}
}

// appendText lets ids grow to limit.
func (t *Tokenizer) appendText(ids []int32, text string, limit int) []int32 {
	// Tokens are shorter than this, and BPE's time grows with the square of a word's length.
	const bytesPerToken = 32
	text = strings.ToValidUTF8(text[:min(len(text), bytesPerToken*limit)], "\uFFFD")
	for text != "" && len(ids) < limit {
		before, token, after := t.cutAdded(text)
		for _, normalize := range t.normalizers {
			before = normalize(before)
		}
		ids = t.appendWords(ids, before, t.splitters, limit)
		if token != nil {
			ids = append(ids, token.ID)
		}
		text = after
	}
	return ids[:min(len(ids), limit)]
}

func (t *Tokenizer) appendWords(ids []int32, text string, splitters []splitter, limit int) []int32 {
	if text == "" {
		return ids
	}
	if len(splitters) == 0 {
		return t.model.appendWord(ids, text)
	}
	for word := range splitters[0](text) {
		if ids = t.appendWords(ids, word, splitters[1:], limit); len(ids) >= limit {
			break
		}
	}
	return ids
}

// cutAdded cuts text around its first added token, if it has one.
func (t *Tokenizer) cutAdded(text string) (before string, token *addedToken, after string) {
	before = text
	for i, candidate := range t.added {
		if at := strings.Index(text, candidate.Content); at >= 0 && at < len(before) {
			before, token, after = text[:at], &t.added[i], text[at+len(candidate.Content):]
		}
	}
	if token != nil && token.LStrip {
		before = strings.TrimRightFunc(before, unicode.IsSpace)
	}
	if token != nil && token.RStrip {
		after = strings.TrimLeftFunc(after, unicode.IsSpace)
	}
	return before, token, after
}
