package secret

import "bytes"

var (
	withinWord  = allBut(" \t\r\n\"`<\\")
	withinQuery = allBut(" \t\r\n\"'`<>\\&#)")
	withinText  = allBut("<\r\n")
	inBraces    = classOf("{,}")
	// lineBreak takes in the quoting of a mail.
	lineBreak = classOf(" \t\r\n>")
	blockSign = classOf("|>+-" + digitBytes)
)

// valueFinder finds the secrets that are known by the name before them.
type valueFinder struct {
	*document
	tables       tableFinder
	end, listEnd int
}

// value masks what a name labels, if that is a secret.
func (f *valueFinder) value(n name, sep separator) {
	at := sep.value
	f.list(n, sep, false)
	quote := f.skip(at, backslash, 3)
	switch c, before := f.at(quote), f.at(n.start-1); {
	case f.syntax == Config && (f.has(at, `"""`) || f.has(at, "'''")):
		f.longString(n, at)
	case c == '"' || c == '\'' || c == '`':
		// In `print("Password: ")` the quote ends the string that the name is in.
		if closing[f.at(n.end)] || f.at(quote+1) != ' ' && !closesString[f.at(quote+1)] || f.startsLine(n.start) {
			f.quoted(n, sep, quote+1, f.text[at:quote+1])
		}
	case sep.sign == '=' && (before == '?' || before == '&' || f.has(n.start-5, "&amp;")):
		end := f.skip(at, withinQuery, 1024)
		f.consider(n, at, end, rule{kind: wordValue, quote: '&'}, byLooks)
	case f.syntax == Code:
	case sep.sign == '>' && f.has(at, "<![CDATA["):
		f.quoted(n, sep, at+len("<![CDATA["), []byte("]]>"))
	case sep.sign == '>':
		start := f.skip(at, space, 200)
		if end := f.skip(start, withinText, maxToken); f.has(f.skip(end, space, 200), "</") {
			f.consider(n, start, end, rule{kind: quotedValue, quote: '<'}, f.byDefault())
		}
	case f.syntax == Config && sep.sign == ':' && (c == '|' || c == '>') && !withinLine[f.at(f.skip(at, blockSign, 3))]:
		f.block(n, at)
	case f.syntax == Config && sep.sign == ':' && !withinLine[c]:
		f.valueBelow(n, sep)
	case f.syntax == Config && (sep.sign == ':' || sep.sign == '=') && f.startsLine(n.start):
		f.restOfLine(n, at)
	case f.syntax == Prose && sep.sign == ':' && !withinLine[c] && n.strength == password:
		// The value may stand alone below its label.
		start := f.skip(at, lineBreak, 12)
		if end := f.skip(start, withinWord, 128); !withinLine[f.at(end)] {
			f.consider(n, start, end, rule{kind: blockValue}, byLooks)
		}
	default:
		f.word(n, sep)
	}
}

var closesString = classOf("),;\r\n")

// A standard is what it takes for a value to count as a secret.
type standard uint8

const (
	// byLooks asks that it looks like one.
	byLooks standard = iota
	// byPlace takes anything but a placeholder.
	byPlace
)

func (f *valueFinder) byDefault() standard {
	if f.syntax == Config {
		return byPlace
	}
	return byLooks
}

func (f *valueFinder) consider(n name, start, end int, r rule, by standard) {
	value := f.text[start:end]
	if len(value) > 256 {
		f.end = end
	}
	var isSecret bool
	switch {
	case isPlaceholder(value):
	case n.strength == vague:
		// A bare hexadecimal value is as likely a hash, and programs are full of test vectors.
		isSecret = f.syntax != Code && len(value) >= 20 && base64Any.all(value) && isRandom(value) &&
			(!hexDigit.all(value) || len(value) > 64) && upper.count(value)+digit.count(value) > len(value)/4 && !isUUID(value)
	case by == byPlace && n.strength == password:
		isSecret = f.syntax != Config || !isSentence(value)
	case by == byPlace:
		isSecret = len(value) >= 6 && !isSentence(value) && !isPath(value) && (len(value) >= 12 || !digit.all(value))
	case n.strength == password:
		isSecret = looksLikePassword(value) && (f.syntax != Code || len(value) >= 6)
	default:
		isSecret = len(value) >= 12 && looksLikePassword(value) && (isRandom(value) || len(value) >= 16 && f.syntax != Code && digit.count(value) > 0)
	}
	if isSecret {
		r.strength = n.strength + strength(by)<<4
		f.add(start, end, r)
		f.end = end
	}
}

// quoted examines the value from start up to the closing quote.
func (f *valueFinder) quoted(n name, sep separator, start int, quote []byte) {
	closer, end := string(quote), start
	for ; !f.has(end, closer) || closer == "'" && f.has(end, "''") && end > start; end++ {
		if !withinLine[f.at(end)] || end-start > maxToken {
			f.end = min(end, len(f.text))
			return
		}
		if len(closer) == 1 && f.at(end) == '\\' && withinLine[f.at(end+1)] && f.at(end+1) != '\'' || closer == "'" && f.has(end, "''") {
			end++
		}
	}
	by := f.byDefault()
	if f.syntax == Prose && n.strength == password && sep.sign != '|' && sep.sign != '(' && f.at(start) != ' ' &&
		!isSentence(f.text[start:end]) && !isSetting(f.text[start:end]) {
		by = byPlace
	}
	f.consider(n, start, end, rule{kind: quotedValue, quote: closer[len(closer)-1]}, by)
}

// restOfLine examines an unquoted value, which ends at a comment or the line's end.
func (f *valueFinder) restOfLine(n name, start int) {
	value := f.text[start:f.skip(start, withinLine, maxToken)]
	value, _, _ = bytes.Cut(value, []byte(" #"))
	value = bytes.TrimRight(value, " \t")
	if isSetting(bytes.TrimRight(value, ",;")) || f.at(start) == '#' && blank[f.at(start+1)] {
		return
	}
	f.consider(n, start, start+len(value), rule{kind: lineValue}, byPlace)
}

// valueBelow examines a value that JSON or YAML has on the line after its name.
func (f *valueFinder) valueBelow(n name, sep separator) {
	start := f.skip(sep.value, space, 200)
	end := f.skip(start, withinWord, maxToken)
	switch {
	case f.at(start) == '"' && f.at(n.end) == '"':
		f.quoted(n, sep, start+1, []byte(`"`))
	case blank[f.at(start-1)] && f.has(start, "value: "):
		f.value(name{start, end - 1, n.strength}, separator{':', f.skip(end, blank, 80)})
	case blank[f.at(start-1)] && alnum[f.at(start)] && !withinLine[f.at(end)] && f.at(end-1) != ':' && !isSetting(f.text[start:end]):
		f.consider(n, start, end, rule{kind: blockValue}, byPlace)
	}
}

// word examines a value that ends at the first blank.
func (f *valueFinder) word(n name, sep separator) {
	start := sep.value
	end := f.skip(start, withinWord, maxToken)
	if end-start > 256 {
		f.end = end
	}
	value := f.text[start:end]
	if sep.sign == '=' && (f.at(f.skipBack(n.start, blank, 1)-1) == ';' || n.strength != password || f.syntax == Config && f.at(n.start-1) == '"') {
		value, _, _ = bytes.Cut(value, []byte(";")) // a connection string
	}
	value = bytes.TrimRight(value, ".,;'")
	if !bytes.ContainsAny(value, "({") {
		value = bytes.TrimRight(value, ")}")
	}
	next := f.at(f.skip(end, blank, 8))
	alone := !withinLine[next] || next == '<' || next == '\\'
	by := byLooks
	switch {
	case isSetting(value), isExpression(value), f.at(end) == '"' && f.at(end-1) == '=' && letter[f.at(end+1)]:
		return
	case f.syntax == Config && (sep.sign == '=' && start == n.end+1 || sep.sign != 'i' && alone && n.strength == password):
		by = byPlace
	case f.syntax == Config && sep.sign == ':' && inBraces[f.at(f.skipBack(n.start, blank, 8)-1)] && inBraces[f.at(f.skip(start+len(value), blank, 8))]:
		by = byPlace
	case n.strength != password || !alone || end > start+len(value) || len(value) < 4:
	case sep.sign == ':' && start > n.end+1, sep.sign == '=' && start == n.end+1 && upper[f.at(n.end-1)]:
		by = byPlace
	}
	f.consider(n, start, start+len(value), rule{kind: wordValue, quote: sep.sign}, by)
}

// block masks the lines of a YAML block scalar: those indented below its name.
func (f *valueFinder) block(n name, at int) {
	if n.strength == vague {
		return
	}
	depth := n.start - f.skipBack(n.start, withinLine, 200)
	for limit := at + maxKey; at < min(limit, len(f.text)); {
		start := f.skip(f.skip(at, withinLine, maxToken), space, maxToken)
		if start-f.skipBack(start, blank, 400) <= depth {
			return
		}
		f.blockLine(start, f.skip(start, withinLine, maxToken))
		at = start
	}
}

// longString masks the lines of a string in triple quotes.
func (f *valueFinder) longString(n name, at int) {
	rest := f.text[at+3 : min(at+maxKey, len(f.text))]
	length := bytes.Index(rest, f.text[at:at+3])
	if length < 0 || n.strength == vague {
		return
	}
	for start, end := at+3, at+3+length; start < end; {
		start = f.skip(start, space, end-start)
		lineEnd := f.skip(start, withinLine, end-start)
		f.blockLine(start, lineEnd)
		start = lineEnd
	}
}

func (f *valueFinder) blockLine(start, end int) {
	if f.end = end; !isPlaceholder(f.text[start:end]) && !f.has(start, "-----") {
		f.add(start, end, rule{kind: blockValue})
	}
}
