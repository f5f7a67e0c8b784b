package secret

import "bytes"

const (
	// The pins of a chip have fewer digits than minPIN.
	minPIN, maxPIN = 4, 12
	// postalDigits is the length of an Indian "PIN code", which is part of an address.
	postalDigits = 6
)

var (
	openingQuote = classOf("\"'`\\*")
	pinByte      = classOf(digitBytes + " -")
)

func pinAnchors() []anchor {
	examine := func(f *finder, start, end int) { f.values.pin(start, end) }
	return []anchor{{literal: "pin", anyCase: true, examine: examine}, {literal: "puk", anyCase: true, examine: examine}}
}

// pin masks the number that the keyword at text[start:end] labels.
func (f *valueFinder) pin(start, end int) {
	if start < f.end || !f.startsWord(start) && (!lower[f.at(start-1)] || !upper[f.at(start)]) {
		return // "keeping", but not "simPin"
	}
	n, next := name{end: end}, f.skip(end, joiner, 1)
	isCode := f.hasFold(next, "code")
	switch {
	case isCode, f.hasFold(next, "number"), f.hasFold(next, "nummer"):
		n.end = f.skip(next, letter, len("number"))
	case f.hasFold(next, "nr."), f.hasFold(next, "no."):
		n.end = next + len("nr.")
	case upper.all(f.text[start:end]) && (f.has(end, "1:") || f.has(end, "2:")):
		n.end++ // A SIM card has two of each.
	}
	if !mayFollowName[f.at(n.end)] && !delimiters[f.at(n.end)] {
		return
	}
	f.tables.column(start, end)
	n.start = f.skipBack(start, nameByte, maxName)
	sep, ok := f.separator(n)
	if !ok && (sep.sign != ' ' || !upper.all(f.text[start:end])) {
		return
	}
	if f.syntax == Prose && sep.sign == ':' {
		sep.value = f.skip(sep.value, lineBreak, 12)
	}
	from := f.skip(sep.value, openingQuote, 2)
	value := f.pinAt(from)
	if isPIN(value) && (f.syntax != Code || from > sep.value) && (!isCode || len(value) != postalDigits) {
		f.end = from + len(value)
		f.add(from, f.end, rule{kind: wordValue, strength: numeric})
	}
}

// pinAt returns the groups of digits at i, without one that only starts a word or a fraction.
func (f *valueFinder) pinAt(i int) []byte {
	end := i
	for at := i; at-i < maxPIN && digit[f.at(at)]; at = f.skip(end, pinByte, 1) {
		groupEnd := f.skip(at, digit, maxPIN+1)
		if alnum[f.at(groupEnd)] || f.at(groupEnd) == '.' && digit[f.at(groupEnd+1)] {
			break
		}
		end = groupEnd
	}
	return f.text[min(i, len(f.text)):min(end, len(f.text))]
}

// isPIN knows a number such as 4821 or 48 21 07, and tells it from a range of pins such as 10-12.
func isPIN(value []byte) bool {
	first, _, _ := bytes.Cut(value, []byte("-"))
	return pinByte.all(value) && digit.count(value) >= minPIN && (len(first) == len(value) || len(first) >= 3)
}
