package markup

import (
	"encoding/csv"
	"html/template"
	"strings"
)

// Table shows values that are separated by commas, semicolons or tabs. The first
// line of its Opening, or else of its Body, names the columns.
func Table(t Text) template.HTML {
	return render(t, func(w *writer) {
		lineStarts := []int{0}
		for line := range strings.Lines(w.source) {
			lineStarts = append(lineStarts, lineStarts[len(lineStarts)-1]+len(line))
		}
		rows := csv.NewReader(strings.NewReader(w.source))
		rows.Comma, rows.FieldsPerRecord, rows.LazyQuotes = separator(w.source), -1, true
		w.WriteString(`<div class="sideways" tabindex="0"><table>`)
		for cell := "th"; ; cell = "td" {
			fields, err := rows.Read()
			if err != nil { // With lazy quotes, only the end is one.
				break
			}
			starts := make([]int, len(fields), len(fields)+1)
			for n := range fields {
				line, column := rows.FieldPos(n)
				starts[n] = lineStarts[line-1] + column - 1
			}
			end := int(rows.InputOffset())
			w.open("tr", starts[0], end, "")
			starts = append(starts, starts[0]+len(strings.TrimRight(w.source[starts[0]:end], "\r\n"))+1)
			for n := range fields {
				w.WriteString("<" + cell + ` dir="auto">`)
				w.field(starts[n], max(starts[n+1]-1, starts[n]))
				w.WriteString("</" + cell + ">")
			}
			w.WriteString("</tr>")
		}
		w.WriteString("</table></div>")
	})
}

// separator is the one that the first line has most often.
func separator(text string) rune {
	header, _, _ := strings.Cut(text, "\n")
	best := ','
	for _, other := range ";\t" {
		if strings.Count(header, string(other)) > strings.Count(header, string(best)) {
			best = other
		}
	}
	return best
}

// field writes source[from:to] without the quotes around it. It goes by the source,
// and not by the parsed value, since that is where the marks are.
func (w *writer) field(from, to int) {
	if to-from < 2 || w.source[from] != '"' || w.source[to-1] != '"' {
		w.text(from, to, asIs)
		return
	}
	w.text(from+1, to-1, func(text string) string { return strings.ReplaceAll(text, `""`, `"`) })
}
