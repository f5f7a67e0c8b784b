package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Markdown returns a table for each section.
func (r *Report) Markdown() string {
	text := r.Machine + "\n"
	for _, s := range r.Sections {
		text += "\n" + s.Markdown()
	}
	return text
}

// Markdown returns the section as a table whose columns line up in a terminal too.
func (s *Section) Markdown() string {
	rows := [][]string{{"Measure", Subject, "Beside", "Ratio (range)", "Target", "Result"}}
	for _, m := range s.Measures {
		var own string
		var others []string
		for _, subject := range m.subjects() {
			if value := m.value(subject); subject == Subject {
				own = m.Unit.format(value.Median) + value.span()
			} else {
				others = append(others, subject+" "+m.Unit.format(value.Median))
			}
		}
		rows = append(rows, []string{m.Name, own, strings.Join(others, "; "), m.ratioText(), m.targetText(), m.Verdict})
	}
	text := fmt.Sprintf("### %s\n\n%s", s.Title, table(rows))
	for _, problem := range s.Errors {
		text += "\nFailed: " + problem + "\n"
	}
	return text
}

func (s *Spread) span() string {
	if digits(s.Min) == digits(s.Max) {
		return ""
	}
	return fmt.Sprintf(" (%s–%s)", digits(s.Min), digits(s.Max))
}

func (m *Measure) ratioText() string {
	var each []string
	for _, name := range m.judgedBeside() {
		each = append(each, digits(m.lead(name).Median)+"× "+name)
	}
	switch r := m.Ratio; {
	case each != nil:
		return strings.Join(each, ", ")
	case r == nil:
		return ""
	case r.Median >= 1:
		return digits(r.Median) + "× better" + r.span()
	default:
		return digits(1/r.Median) + "× worse" + (&Spread{Min: 1 / r.Max, Max: 1 / r.Min}).span()
	}
}

func (m *Measure) targetText() string {
	var each []string
	for _, name := range m.judgedBeside() {
		each = append(each, fmt.Sprintf("%g×", m.Target.Each[name]))
	}
	switch t := m.Target; {
	case each != nil:
		return strings.Join(each, ", ")
	case t.Better > 0:
		return fmt.Sprintf("%g× better", t.Better)
	case t.Within > 0:
		return fmt.Sprintf("within %g×", t.Within)
	case t.Bound > 0 && m.Unit.moreIsBetter():
		return "at least " + m.Unit.format(t.Bound)
	case t.Bound > 0:
		return "at most " + m.Unit.format(t.Bound)
	default:
		return ""
	}
}

// table lays out rows under their first, without the columns that have only a heading.
func table(rows [][]string) string {
	lines := slices.Repeat([]string{"|"}, len(rows)+1)
	for column, heading := range rows[0] {
		width := 0
		for _, row := range rows[1:] {
			width = max(width, utf8.RuneCountInString(row[column]))
		}
		if width == 0 {
			continue
		}
		width = max(width, len(heading))
		lines[0] += fmt.Sprintf(" %-*s |", width, heading)
		lines[1] += strings.Repeat("-", width+2) + "|"
		for i, row := range rows[1:] {
			lines[i+2] += fmt.Sprintf(" %-*s |", width, row[column])
		}
	}
	return strings.Join(lines, "\n") + "\n"
}
