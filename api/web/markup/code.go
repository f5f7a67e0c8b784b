package markup

import (
	"sort"
	"strings"
	"time"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

// colourTime bounds the colouring of one Text. What is left by then stays plain.
const colourTime = time.Second

// token is a stretch of code, with the class that gives it its colour.
type token struct {
	start, end int
	class      string
}

// colour returns the tokens of code that have a colour, in order.
func colour(language, code string, deadline time.Time) (tokens []token) {
	if language == "" || time.Now().After(deadline) {
		return nil
	}
	lexer := lexers.Get(language)
	if lexer == nil {
		return nil
	}
	// Without options, it would change the line ends.
	next, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, code)
	if err != nil {
		return nil
	}
	for at, t := 0, next(); t != chroma.EOF && strings.HasPrefix(code[at:], t.Value) && time.Now().Before(deadline); t = next() {
		if class := classOf(t.Type); class != "" {
			tokens = append(tokens, token{at, at + len(t.Value), class})
		}
		at += len(t.Value)
	}
	return tokens
}

func classOf(t chroma.TokenType) string {
	switch {
	case t.InCategory(chroma.Keyword), t == chroma.CommentPreproc, t == chroma.NameTag:
		return "keyword"
	case t.InSubCategory(chroma.LiteralString), t == chroma.CommentPreprocFile, t == chroma.GenericInserted:
		return "string"
	case t.InSubCategory(chroma.LiteralNumber), t == chroma.GenericDeleted:
		return "number"
	case t.InCategory(chroma.Comment):
		return "comment"
	case t == chroma.NameFunction, t == chroma.NameClass, t == chroma.NameAttribute:
		return "name"
	}
	return ""
}

// code writes source[from:to] in the colours of tokens, whose offsets count from base.
func (w *writer) code(from, to, base int, tokens []token) {
	n := sort.Search(len(tokens), func(i int) bool { return base+tokens[i].end > from })
	for ; n < len(tokens) && base+tokens[n].start < to && from < to; n++ {
		start, end := max(base+tokens[n].start, from), min(base+tokens[n].end, to)
		w.text(from, start, asIs)
		w.WriteString(`<i class="` + tokens[n].class + `">`)
		w.text(start, end, asIs)
		w.WriteString("</i>")
		from = end
	}
	w.text(from, to, asIs)
}
