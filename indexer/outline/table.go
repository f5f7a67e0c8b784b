package outline

import "strings"

// maxTitleRows is how many rows may stand above the one that names a table's columns.
const maxTitleRows = 8

// belowTitle returns a table from the row that names its columns. Many sheets open with
// a title in one cell, and some rows of notes.
func (t Table) belowTitle(text []byte, lineEnd byte, separators string) Table {
	rows := 0
	for at, line := range lines(text[t.Start:t.End], lineEnd) {
		switch filled := filledCells(line, separators); {
		case rows == 0 && filled > 1, rows > maxTitleRows:
			return t
		case filled > 2 && !isTableRule(line):
			return Table{Span{t.Start + at.Start, t.End}, t.Start + at.Start + len(line)}
		}
		rows++
	}
	return t
}

func filledCells(row []byte, separators string) (filled int) {
	quoted, empty := false, true
	for _, c := range row {
		switch {
		case c == '"':
			quoted = !quoted
		case !quoted && strings.IndexByte(separators, c) >= 0:
			empty = true
		case empty && c != ' ':
			filled, empty = filled+1, false
		}
	}
	return filled
}
