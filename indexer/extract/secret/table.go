package secret

import "bytes"

// maxHeader bounds the line that names a table's columns.
const maxHeader = 1024

var (
	cellPadding = classOf(` "`)
	tableRule   = classOf("|-: ")
)

// column masks the cells below text[start:end], if that is the whole name of a column
// in a CSV file, a sheet or a Markdown table. It reports whether it is.
func (f *finder) column(start, end int) bool {
	before, after := f.at(f.skipBack(start, cellPadding, 16)-1), f.at(f.skip(end, cellPadding, 16))
	isDelimiter := before == ',' || before == ';' || before == '\t' || before == '|'
	if f.syntax != Prose || !isDelimiter || after != before && withinLine[after] || start < f.tableEnd {
		return false
	}
	delimiter := before
	line, lineEnd := f.skipBack(start, withinLine, maxHeader), f.skip(end, withinLine, maxHeader)
	f.tableEnd = lineEnd
	row := f.nextLine(lineEnd)
	switch delimiter {
	case '|':
		ruleEnd := f.skip(row, tableRule, maxHeader)
		if !bytes.Contains(f.text[row:ruleEnd], []byte("--")) {
			return false
		}
		row = f.nextLine(ruleEnd)
	case '\t':
		if blank[f.at(line)] {
			return false // indentation
		}
	default:
		// Sentences have commas too, and stand where a file's header does not.
		if line > maxHeader || f.at(start-1) == ' ' && line > 0 {
			return false
		}
	}
	index := bytes.Count(f.text[line:start], []byte{delimiter})
	for row < len(f.text) {
		lineEnd = f.skip(row, withinLine, len(f.text))
		if lineEnd > row && bytes.IndexByte(f.text[row:lineEnd], delimiter) < 0 || lineEnd == row && delimiter == '|' {
			break
		}
		from, to := cell(f.text[row:lineEnd], delimiter, index)
		if value := f.text[row+from : row+to]; !isPlaceholder(value) && !isSetting(value) && !isSentence(value) {
			f.add(row+from, row+to, rule{kind: cellValue, quote: delimiter})
		}
		row, f.tableEnd = f.nextLine(lineEnd), lineEnd
	}
	return true
}

// cell returns where a row's cell of an index lies, without its padding and quotes.
func cell(row []byte, delimiter byte, index int) (start, end int) {
	quoted := false
	for ; end < len(row); end++ {
		switch {
		case row[end] == '"' && row[start] == '"':
			quoted = !quoted
		case row[end] != delimiter || quoted:
		case index == 0:
			return trimCell(row, start, end)
		default:
			index, start = index-1, end+1
		}
	}
	if index > 0 {
		return 0, 0
	}
	return trimCell(row, start, end)
}

func trimCell(row []byte, start, end int) (int, int) {
	for start < end && cellPadding[row[start]] {
		start++
	}
	for end > start && cellPadding[row[end-1]] {
		end--
	}
	return start, end
}

// nextLine returns the start of the line after the one that ends at i.
func (f *finder) nextLine(i int) int {
	if f.has(i, "\r\n") {
		i++
	}
	return min(i+1, len(f.text))
}
