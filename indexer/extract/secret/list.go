package secret

import "strings"

var (
	withinItem = allBut(",]\r\n")
	quoteOrGap = classOf(" \t\r\n\"'")
)

// plural examines the list after a name such as "api_keys", whose keyword without
// its s is text[start:end].
func (f *valueFinder) plural(start, end int, s strength) {
	n := name{start: f.skipBack(start, nameByte, maxName), end: end}
	n.strength = f.judge(n, start, end, s)
	n.end++
	if sep, ok := f.separator(n); ok {
		f.list(n, sep, true)
	}
}

// list masks the items of a list that a name labels, in brackets or on the lines below.
// withMembers says that those lines may also be `owner: value`.
func (f *valueFinder) list(n name, sep separator, withMembers bool) {
	if n.strength < credential || f.syntax == Code || sep.sign != ':' && sep.sign != '=' || sep.value < f.listEnd {
		return
	}
	switch c := f.at(sep.value); {
	case c == '[' && f.syntax == Config && !f.has(sep.value, Mark):
		f.bracketedItems(n, sep.value+1)
	case !withinLine[c] || c == '#':
		f.itemsBelow(n, sep.value, withMembers)
	}
}

func (f *valueFinder) bracketedItems(n name, at int) {
	for limit := min(at+maxKey, len(f.text)); at < limit; at++ {
		start := f.skip(at, space, 200)
		if c := f.at(start); c == '{' || c == '[' || c == ']' {
			return
		}
		at = start
		if quote := f.at(start); quoteSign[quote] {
			for at++; f.at(at) != quote && withinLine[f.at(at)] && at < limit; at++ {
				if f.at(at) == '\\' && withinLine[f.at(at+1)] {
					at++
				}
			}
		}
		at = f.skip(at, withinItem, maxToken)
		f.item(n, start, at, true)
		if at = f.skip(at, space, 200); f.at(at) != ',' {
			return
		}
	}
}

func (f *valueFinder) itemsBelow(n name, at int, withMembers bool) {
	depth := f.skipBack(n.start, quoteSign, 1) - f.skipBack(n.start, withinLine, 200)
	if !f.startsLine(f.skipBack(n.start, quoteSign, 1)) {
		depth = 0
	}
	level := -1 // the indentation of the first item; deeper lines belong to other names
	for limit := min(at+maxKey, len(f.text)); ; {
		start := f.skip(f.skip(at, withinLine, maxToken), space, maxToken)
		indented := start - f.skipBack(start, blank, 400)
		isItem := f.has(start, "- ") || f.has(start, "* ")
		isComment := f.syntax == Config && f.at(start) == '#'
		if start >= limit || !isComment && (indented < depth || indented == depth && !isItem) {
			return
		}
		at = start
		if level < 0 && !isComment {
			level = indented
		}
		if isItem {
			start = f.skip(start+1, blank, 80)
		}
		line, _, _ := strings.Cut(string(f.text[start:f.skip(start, withinLine, maxToken)]), " #")
		label, _, isMember := strings.Cut(line+" ", ": ")
		// A list within a member, or under a name of its own, has its own turn.
		if isMember && len(label)+1 == len(line) && !isComment {
			return
		}
		switch {
		case isComment || indented > level || !isItem && f.at(start) == '$':
		case isItem && (!isMember || quoteSign[f.at(start)]):
			f.item(n, start, start+len(line), true)
		case isMember && withMembers && !aboutWords[strings.ToLower(label)]:
			f.item(n, start+len(label)+1, start+len(line), false)
		}
		f.listEnd = start
	}
}

// item masks one value of a list. Lists under "secrets" or "tokens" often hold names,
// so only a plain item under "passwords" in a configuration file is taken at its word.
func (f *valueFinder) item(n name, start, end int, plain bool) {
	f.listEnd = end
	start = f.skip(start, quoteOrGap, end-start)
	end = f.skipBack(end, quoteOrGap, end-start)
	value := f.text[start:end]
	if isPlaceholder(value) || isSetting(value) {
		return
	}
	if n.strength == password && (plain && f.syntax == Config && !isSentence(value) || looksLikePassword(value)) ||
		len(value) >= 8 && looksLikePassword(value) && !digit.all(value) {
		f.add(start, end, rule{kind: listValue, strength: n.strength})
	}
}
