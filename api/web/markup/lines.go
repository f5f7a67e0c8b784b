package markup

import (
	"fmt"
	"html/template"
	"strings"
	"time"
)

// Divider is where a page, slide or sheet starts among the lines.
type Divider struct {
	Offset int
	Name   string
	// Link, unless empty, leads to the page as a picture.
	Link string
}

// Lines shows a text line by line. Unless language is "", it colours it as code of
// that language, which is given by a name or a file's name.
func Lines(t Text, language string, dividers []Divider) template.HTML {
	t.Opening = ""
	colours := colour(language, t.Body, time.Now().Add(colourTime))
	return render(t, func(w *writer) {
		from, dividers := 0, dividers
		for line := range strings.Lines(t.Body) {
			for ; len(dividers) > 0 && dividers[0].Offset < from+len(line); dividers = dividers[1:] {
				w.divider(dividers[0])
			}
			w.open("div", from, from+len(line), "")
			w.WriteString(`<span dir="auto">`)
			w.code(from, from+len(strings.TrimRight(line, "\r\n")), 0, colours)
			w.WriteString("</span></div>")
			from += len(line)
		}
	})
}

func (w *writer) divider(d Divider) {
	name := template.HTMLEscapeString(d.Name)
	fmt.Fprintf(w, `<p class="or" data-place="%s">%[1]s`, name)
	if d.Link != "" {
		fmt.Fprintf(w, ` <a href="%s">See the page</a>`, template.HTMLEscapeString(d.Link))
	}
	w.WriteString("</p>")
}
