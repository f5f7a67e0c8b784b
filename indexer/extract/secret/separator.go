package secret

import "bytes"

// A separator is what joins a name to its value.
type separator struct {
	// sign is ':' or '=', 'i' for the word "is", '>' for an element's tag, '|' for
	// the border of a cell, '(' for a program's syntax, and ' ' for none.
	sign byte
	// value is where the value, or its opening quote, starts.
	value int
}

var (
	closing      = classOf("\"'`\\*]")
	betweenPairs = classOf(" \t\r\n\"',")
	withinLabel  = allBut(":=\r\n.,;\"<")
)

func (f *valueFinder) separator(n name) (separator, bool) {
	closed := f.skip(n.end, closing, 4)
	at := f.skipDecoration(closed)
	isFlag := f.has(n.start, "--")
	found := func(sign byte, end int) (separator, bool) { return separator{sign, f.skipDecoration(end)}, true }
	switch c := f.at(at); {
	case f.has(at, "=="), f.has(at, "::"):
		return separator{}, false
	case f.has(at, ":="), f.has(at, "=>"):
		return found('=', at+2)
	case c == ':', c == '=':
		return found(c, at+1)
	case f.has(at, "："):
		return found(':', at+len("："))
	case c == '>' && f.at(n.start-1) == '<':
		return separator{'>', at + 1}, true
	case c == ',' && closed > n.end && (isFlag || f.has(n.start-8, "define(") || f.has(n.start-9, "define( ")):
		return separator{'=', f.skip(at+1, space, 40)}, true
	case f.syntax == Code:
		return separator{}, false
	}
	// A pair such as `name: DB_PASSWORD` and `value: …`.
	if next := f.skip(n.end, betweenPairs, 80); f.syntax == Config && next > n.end && f.hasFold(next, "value") {
		if next = f.skip(next+len("value"), closing, 1); f.at(next) == ':' || f.at(next) == '=' {
			return found('=', next+1)
		}
	}
	if content := f.elementContent(n); content > 0 {
		return separator{'>', content}, true
	}
	switch {
	case f.syntax == Prose && !withinLine[f.at(at)] && at == n.end && f.startsLine(n.start):
		return found(':', at)
	case f.syntax == Prose && f.has(n.end, "—"):
		return found('i', n.end+len("—"))
	case at == closed:
		return separator{}, false
	case f.at(at) == '|':
		return found('|', at+1)
	case f.syntax == Prose && f.phraseEnd(at, dashes) > at:
		return found(':', f.phraseEnd(at, dashes))
	case f.has(at, "is:"), f.has(at, "ist:"):
		return found(':', f.skip(at, letter, 3)+1)
	case f.phraseEnd(at, verbs) > at:
		return found('i', f.phraseEnd(at, verbs))
	case f.syntax == Prose && (f.has(at, "for ") || f.at(at) == '('):
		// "The password for the router: …", or "… is …"
		label := f.text[at:f.skip(at, withinLabel, 48)]
		if is := bytes.Index(label, []byte(" is ")); is >= 0 {
			return found('i', at+is+len(" is "))
		}
		return separator{'i', f.skipDecoration(at + len(label) + 1)}, f.at(at+len(label)) == ':'
	case f.has(n.end, "</"), f.syntax == Prose && f.at(n.end) == '\t' && f.startsLine(n.start):
		return separator{'|', at}, true
	}
	return separator{' ', at}, isFlag || f.syntax == Config && f.startsLine(n.start) || f.has(n.start-len("ENV "), "ENV ")
}

var (
	dashes = []string{"- ", "-- ", "– ", "— ", "-> ", "→ "}
	verbs  = []string{
		"is now ", "is set to ", "is ", "ist ", "est ", "lautet ", "lautet:", "to ", "set to ", "reset to ", "changed to ",
		"was set to ", "was reset to ", "was changed to ", "has been set to ", "has been reset to ", "has been changed to ",
	}
)

// phraseEnd returns the end of the first of phrases that stands at i, or else i.
func (f *valueFinder) phraseEnd(i int, phrases []string) int {
	for _, phrase := range phrases {
		if f.has(i, phrase) {
			return i + len(phrase)
		}
	}
	return i
}

// elementContent returns where the content of the XML element starts that n names, or 0.
// The name is the element's own, or the content of the one before, as in a property list.
func (f *valueFinder) elementContent(n name) int {
	if f.has(n.end, "</") {
		next := f.skip(f.tagEnd(n.end), space, 80)
		if f.has(next, "<string>") || f.has(next, "<value>") {
			return f.tagEnd(next)
		}
		return 0
	}
	tag := n.start - 1
	if f.at(tag) == ':' {
		tag = f.skipBack(tag, nameByte, maxName) - 1
	}
	if f.at(tag) != '<' {
		return 0
	}
	if end := f.skip(n.end, withinTag, maxHeaders); f.at(end) == '>' && f.at(end-1) != '/' {
		return end + 1
	}
	return 0
}

// skipDecoration passes over blanks, and the emphasis and tags around a label.
func (f *valueFinder) skipDecoration(at int) int {
	for range 8 {
		at = f.skip(at, blank, 80)
		switch {
		case f.syntax == Code:
			return at
		case f.has(at, "** "), f.has(at, "**:"), f.has(at, "__ "), f.has(at, "\u00a0"):
			at += 2
		case f.has(at, "\u202f"):
			at += len("\u202f")
		case f.has(at, "&nbsp;"):
			at += len("&nbsp;")
		case f.tagEnd(at) > at && (f.at(at+1) == '/' || inlineTags[string(f.text[at+1:f.skip(at+1, letter, 8)])]):
			at = f.tagEnd(at)
		default:
			return at
		}
	}
	return at
}

var inlineTags = set("b i em strong code span td dd tt kbd string")
