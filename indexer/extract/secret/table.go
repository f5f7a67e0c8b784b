package secret

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
)

const (
	// maxHeader bounds the line that names a table's columns, and maxHeading what
	// stands on either side of the keyword in one name.
	maxHeader, maxHeading = 1024, 100
	// maxExtraWords is how many more words than its header a row without delimiters has.
	maxExtraWords = 3
	// maxWord tells the name of a column from a sentence in a script without blanks.
	maxWord = 24
)

var (
	cellPadding = classOf(` "`)
	tableRule   = classOf("|-:+= ")
	delimiters  = classOf(",;\t|")
	notSpace    = allBut(" \t\r\n")
	// headingByte is what the name of a column has besides its keyword.
	headingByte = allBut("\t\r\n!\"#$%&+,.:;<=>?@[\\]^`{|}~")
)

// tableFinder finds the cells of columns of secrets.
type tableFinder struct {
	*document
	end   int
	found []table
}

// table is one with a column of secrets. Its rows lie between its header and end.
type table struct {
	header Span
	end    int
}

// StartsTable reports whether head, the first Reach bytes of a text, has a table
// with a column of secrets that goes on after it. MaskPiece cannot mask such a text.
func StartsTable(head []byte, syntax Syntax) bool {
	head = bytes.ReplaceAll(head, []byte{0}, nil) // of UTF-16
	head = bytes.TrimRight(head[:bytes.LastIndexAny(head, "\r\n")+1], "\r\n")
	return len(head) > 0 && find(head, syntax).values.tables.end >= len(head)
}

// column masks the columns of secrets of a CSV file, a sheet or a table, if the keyword
// text[start:end] is in the name of one.
func (f *tableFinder) column(start, end int) {
	if f.syntax != Prose || start < f.end {
		return
	}
	from, to := f.skipBack(start, headingByte, maxHeading), f.skip(end, headingByte, maxHeading)
	if f.has(from, "\ufeff") {
		from += len("\ufeff")
	}
	before, after := f.at(f.skipBack(from, cellPadding, 16)-1), f.at(f.skip(to, cellPadding, 16))
	isFirst := !withinLine[before] || before == "\ufeff"[2] && f.has(0, "\ufeff")
	delimiter := before
	if isFirst {
		delimiter = after
	}
	if isFirst && !withinLine[after] {
		f.spacedColumn(from, to)
		f.loneColumn(from, to)
		return
	}
	if !delimiters[delimiter] || after != delimiter && withinLine[after] {
		return
	}
	line, lineEnd := f.skipBack(start, withinLine, maxHeader), f.skip(end, withinLine, maxHeader)
	header, row := f.text[line:lineEnd], f.nextLine(lineEnd)
	f.end = lineEnd
	isHeader := !isFirst || namesAccounts(header)
	switch delimiter {
	case '|':
		// A sheet may have a title in its first row, and its header further down.
		if ruleEnd := f.skip(row, tableRule, maxHeader); bytes.Contains(f.text[row:ruleEnd], []byte("--")) || f.has(row, "+=") {
			row = f.nextLine(ruleEnd)
		} else {
			isHeader = namesAccounts(header)
		}
	case '\t':
		isHeader = isHeader && !blank[f.at(line)] // indentation
	default:
		// Sentences have commas too, and stand where a file's header does not.
		isHeader = isHeader && line <= maxHeader && (line == 0 && !isFirst || !bytes.Contains(header, []byte{delimiter, ' '})) ||
			headsRow(header, f.text[row:f.skip(row, withinLine, maxHeader)], delimiter)
	}
	var columns []strength
	for at := 0; isHeader && at < len(header); at++ {
		end := cellEnd(header, at, delimiter)
		columns, at = append(columns, columnStrength(header[at:end])), end
	}
	if slices.ContainsFunc(columns, func(s strength) bool { return s != harmless }) {
		f.found = append(f.found, table{Span{Start: line, End: row}, f.maskRows(row, delimiter, columns)})
	}
}

var (
	accountWords = set("user username login account email mail name site url host benutzer benutzername")
	// notSecrets stand before the keyword in names of columns that are about a secret, and in phrases.
	notSecrets = set("has no needs requires require use uses change changed reset forgot hashed a an the your and or with without")
)

func wordsOf(s []byte) []string {
	return strings.FieldsFunc(strings.ToLower(string(s)), func(r rune) bool { return !unicode.IsLetter(r) })
}

// namesAccounts reports whether a line has only short names, one of which is like "user".
func namesAccounts(line []byte) bool {
	for cell := range bytes.FieldsFuncSeq(line, func(r rune) bool { return r < 128 && delimiters[r] }) {
		if words := wordsOf(cell); len(words) <= 2 && slices.ContainsFunc(words, func(w string) bool { return accountWords[w] }) {
			return true
		}
	}
	return false
}

// headsRow reports whether a line has only the names of an account's columns, and row as many cells.
func headsRow(line, row []byte, delimiter byte) bool {
	names := bytes.Split(line, []byte{delimiter})
	return namesAccounts(line) && len(names) == bytes.Count(row, []byte{delimiter})+1 && !slices.ContainsFunc(names, func(name []byte) bool {
		words := len(wordsOf(name))
		return words == 0 || words > 2 || !nameByte.all(bytes.ReplaceAll(bytes.Trim(name, `" `), []byte(" "), nil))
	})
}

// columnStrength judges the name of a column, such as "Wi-Fi password" or "API key (old)".
func columnStrength(name []byte) strength {
	name, _, _ = bytes.Cut(name, []byte("("))
	if first, _, isEither := bytes.Cut(name, []byte("/")); isEither && columnStrength(first) == password {
		return password
	}
	words := wordsOf(name)
	n := len(words)
	if n == 0 || n > 3 || len(words[n-1]) > maxWord || n > 1 && notSecrets[words[n-2]] {
		return harmless
	}
	joined := strings.Join(words, " ")
	for _, keyword := range passwordWords {
		if strings.HasSuffix(joined, keyword) {
			return password
		}
	}
	switch words[n-1] {
	case "pin", "puk":
		return numeric
	case "pw", "pass", "passwords":
		return vague
	}
	if last := words[n-1]; last == "token" || last == "secret" || last == "apikey" || last == "key" && n > 1 && slices.Contains(keyKinds, words[n-2]) {
		return credential
	}
	return harmless
}

// spacedColumn masks a table whose cells only blanks part, as in a PDF, if its header is
// text[start:end]. A cell may have several words, so each that may lie in the column is masked.
func (f *tableFinder) spacedColumn(start, end int) {
	names := bytes.Fields(f.text[start:end])
	index := slices.IndexFunc(names, func(name []byte) bool { return columnStrength(name) == password })
	if index < 1 || !slices.ContainsFunc(names[:index], namesAccounts) || !upper[names[0][0]] || !upper[names[index][0]] || !upper[names[len(names)-1][0]] {
		return
	}
	header := Span{Start: start, End: f.nextLine(end)}
	for row := header.End; ; row = f.nextLine(f.end) {
		var words []Span
		for at := f.skip(row, blank, maxHeader); withinLine[f.at(at)] && len(words) <= len(names)+maxExtraWords; at = f.skip(at, blank, maxHeader) {
			words = append(words, Span{Start: at, End: f.skip(at, notSpace, maxHeader)})
			at = words[len(words)-1].End
		}
		if len(words) <= index || len(words) > len(names)+maxExtraWords {
			f.found = append(f.found, table{header, row})
			return
		}
		if extra := len(words) - len(names); extra == 0 || extra > 0 && f.at(words[len(words)-1].End-1) != '.' { // or it is a sentence
			f.maskCell(words[index].Start, words[index+extra].End, ' ', password)
		}
		for _, w := range words[index:] {
			if looksLikePassword(f.text[w.Start:w.End]) {
				f.maskCell(w.Start, w.End, ' ', password)
			}
		}
		f.end = f.skip(row, withinLine, len(f.text))
	}
}

// loneColumn masks a list of passwords, one to a line, if text[start:end] is its name.
// Further down in a text than a file's header, it ends at the first word unlike a password.
func (f *tableFinder) loneColumn(start, end int) {
	if s := columnStrength(f.text[start:end]); s != password && s != vague || start < f.end {
		return
	}
	header := Span{Start: f.skipBack(start, withinLine, maxHeader), End: f.nextLine(f.skip(end, withinLine, maxHeader))}
	row := header.End
	for ; row < len(f.text); row = f.nextLine(f.end) {
		lineEnd := f.skip(row, withinLine, maxHeader)
		from, to := trimCell(f.text, row, lineEnd)
		word := f.text[from:to]
		if tableRule.all(word) || !notSpace.all(word) || withinLine[f.at(lineEnd)] || header.Start > 0 && !looksLikePassword(word) {
			break
		}
		f.maskCell(row, lineEnd, ' ', password)
		f.end = lineEnd
	}
	if row > header.End {
		f.found = append(f.found, table{header, row})
	}
}

// maskRows masks some cells of each row from at on, up to a line that is no row, and returns that one's start.
func (f *tableFinder) maskRows(at int, delimiter byte, columns []strength) int {
	for remarks := 0; at < len(f.text); {
		if delimiter == '|' && (f.has(at, "+-") || f.has(at, "+=")) { // the rule between two rows of a grid
			f.end = f.skip(at, withinLine, len(f.text))
			at = f.nextLine(f.end)
			continue
		}
		row, index := at, 0
		for ; ; index++ {
			end := cellEnd(f.text, at, delimiter)
			isRow := index > 0 || f.at(end) == delimiter
			if isRow && index < len(columns) && columns[index] != harmless {
				f.maskCell(at, end, delimiter, columns[index])
			}
			if at = end; f.at(end) != delimiter {
				break
			}
			at++
		}
		if index > 0 {
			remarks = 0
		} else if at > row {
			remarks++
		}
		// A blank line ends a Markdown table, and no other. A CSV file may have a remark between two rows.
		if index == 0 && delimiter == '|' || remarks > 1 || remarks > 0 && delimiter == '\t' {
			return row
		}
		f.end, at = at, f.nextLine(at)
	}
	return len(f.text)
}

func (f *tableFinder) maskCell(start, end int, delimiter byte, s strength) {
	for start < end {
		lineEnd := f.skip(start, withinLine, end-start)
		from, to := trimCell(f.text, start, lineEnd)
		value := f.text[from:to]
		fits := s == password || s == numeric && isPIN(value) || s == vague && looksLikePassword(value) ||
			s == credential && len(value) >= 12 && isRandom(value) && looksLikePassword(value)
		if fits && !isPlaceholder(value) && !isSetting(value) && !isSentence(value) {
			f.add(from, to, rule{kind: cellValue, quote: delimiter})
		}
		start = lineEnd + 1
	}
}

// maxCell bounds a quoted cell, so that a stray quote hides no rows.
const maxCell = 4096

// cellEnd returns where the cell ends that starts at i. One in quotes may have
// delimiters and line ends in it.
func cellEnd(text []byte, i int, delimiter byte) int {
	ends := func(i int) bool { return i >= len(text) || text[i] == delimiter || !withinLine[text[i]] }
	if i < len(text) && text[i] == '"' && delimiter != '|' {
		for at := i + 1; at < min(i+maxCell, len(text)); at++ {
			if text[at] != '"' {
				continue
			}
			if at++; ends(at) {
				return at
			} else if text[at] != '"' {
				break
			}
		}
	}
	for ; !ends(i); i++ {
		if delimiter == '|' && text[i] == '\\' && i+1 < len(text) && text[i+1] == '|' {
			i++
		}
	}
	return i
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
