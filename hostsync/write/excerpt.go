package write

import (
	"strings"

	"inseam/indexer/extract/secret"
)

const (
	maxExcerpts = 10
	// excerptContext bounds what is shown of a long line on each side of a change, and
	// maxExcerpt what is shown of the change itself. Both are in bytes.
	excerptContext = 120
	maxExcerpt     = 400
)

// Excerpt is lines of a document as an edit left them.
type Excerpt struct {
	// Line is the number of the first.
	Line int    `json:"line"`
	Text string `json:"text"`
}

// excerpts shows the first places at which replacements change text. Those that stand
// close together on a line share an excerpt.
func excerpts(text string, replacements []secret.Replacement) (all []Excerpt) {
	line, done := 1, 0
	for len(replacements) > 0 && len(all) < maxExcerpts {
		start := replacements[0].Start
		line += strings.Count(text[done:start], "\n")
		var changed strings.Builder
		for done = start; len(replacements) > 0 && replacements[0].Start-done <= len(restOfLine(text[done:])); replacements = replacements[1:] {
			r := replacements[0]
			changed.WriteString(text[done:r.Start])
			changed.WriteString(r.Text)
			done = r.End
		}
		shown := changed.String()
		if len(shown) > maxExcerpt {
			shown = shown[:maxExcerpt] + "…"
		} else {
			shown += restOfLine(text[done:])
		}
		shown = strings.ToValidUTF8(startOfLine(text[:start])+shown, "") // A cut may split a character.
		all = append(all, Excerpt{line, strings.TrimRight(shown, "\r\n")})
		line += strings.Count(changed.String(), "\n")
	}
	return all
}

func restOfLine(after string) string {
	rest, _, _ := strings.Cut(after[:min(len(after), excerptContext)], "\n")
	return rest
}

func startOfLine(before string) string {
	before = before[max(len(before)-excerptContext, 0):]
	return before[strings.LastIndexByte(before, '\n')+1:]
}
