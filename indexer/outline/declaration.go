package outline

import (
	"bytes"
	"slices"
	"strings"
)

// maxSignature is how far, in bytes, the end of a function's parameters is looked for.
const maxSignature = 1500

// byteSet is quicker to ask than a string of bytes is, on each of many short lines.
type byteSet [256]bool

func setOf(has func(c byte) bool) (set *byteSet) {
	set = new(byteSet)
	for c := range set {
		set[c] = has(byte(c))
	}
	return set
}

var (
	wordBytes = setOf(func(c byte) bool { return c|0x20-'a' < 26 || isDigit(c) || c == '_' || c == '$' || c >= 0x80 })
	// headEnds has what ends the part of a line that may name a definition.
	headEnds = setOf(func(c byte) bool { return strings.IndexByte("(=;\"'{", c) >= 0 })
)

func isWordByte(c byte) bool { return wordBytes[c] }

func wordEnd(line []byte, at int) int {
	for at < len(line) && isWordByte(line[at]) {
		at++
	}
	return at
}

// skip returns the place of the first byte from at on that is not one of some.
func skip(line []byte, at int, some string) int {
	for at < len(line) && !isWordByte(line[at]) && strings.IndexByte(some, line[at]) >= 0 {
		at++
	}
	return at
}

// skipBrackets returns the place after the brackets that open at at, or -1 if they do not close.
func skipBrackets(text []byte, at int, opening, closing byte) int {
	depth := 0
	for i, c := range text[at:min(at+maxSignature, len(text))] {
		switch c {
		case opening:
			depth++
		case closing:
			depth--
		}
		if depth == 0 {
			return at + i + min(i, 1)
		}
	}
	return -1
}

// nameAt returns the word at a place in a line, which starts at start in the text.
func nameAt(start int, line []byte, at int) Definition {
	end := wordEnd(line, at)
	if end == at || end-at > maxTitle || isDigit(line[at]) {
		return Definition{}
	}
	return Definition{Span{start + at, start + end}, string(line[at:end])}
}

// lastName returns the word that a part of a line ends with.
func lastName(start int, part []byte) Definition {
	at := len(part)
	for at > 0 && isWordByte(part[at-1]) {
		at--
	}
	return nameAt(start, part, at)
}

// parse returns what a line defines. The block has no kind if that is nothing.
func (s *codeScanner) parse(start int, line []byte) (Definition, block) {
	if line[0] == '#' {
		if at := skip(line, 1, " \t"); s.traits&likeC != 0 && hasPrefix(line[at:], "define") && s.constants < maxConstants {
			return nameAt(start, line, skip(line, at+len("define"), " \t")), block{kind: constant}
		}
		return Definition{}, block{}
	}
	// Each keyword is in small letters.
	for at := 0; at < len(line) && (line[at]-'a' < 26 || line[at] == '@'); {
		end := wordEnd(line, at)
		k, next := s.words[string(line[at:end])], skip(line, end, " \t")
		if line[at] == '@' { // an annotation
			k, next = modifier, skip(line, wordEnd(line, at+1), " ")
		}
		if k == 0 {
			break
		}
		// Two keywords in a row, as in "enum class" and "const fn", define what the second does.
		if second := wordEnd(line, next); k != modifier && (k == function || s.words[string(line[next:second])] == 0 || !hasPrefix(line[second:], " ")) {
			if name, b := s.afterKeyword(start, line, string(line[at:end]), end); b.kind != 0 {
				return name, b
			}
			break
		}
		if at = next; hasPrefix(line[at:], "(") { // pub(crate)
			at = skip(line, max(skipBrackets(line, at, '(', ')'), at+1), " ")
		} else if hasPrefix(line[at:], `"C" `) {
			at += len(`"C" `)
		}
	}
	return s.withoutKeyword(start, line)
}

// afterKeyword parses the rest of a line, from the end of a keyword.
func (s *codeScanner) afterKeyword(start int, line []byte, keyword string, end int) (name Definition, b block) {
	b = block{kind: s.words[keyword], members: keyword == "enum", typedef: hasPrefix(line, "typedef ")}
	at := skip(line, end, " \t*&!")
	switch rest := line[at:]; {
	case s.traits&groups != 0 && string(rest) == "(":
		return name, block{kind: container, members: true}
	case s.traits&likeC != 0 && (len(rest) == 0 || rest[0] == '{'):
		return name, b
	case s.traits&groups != 0 && hasPrefix(rest, "("): // a method's receiver
		after := max(skipBrackets(line, at, '(', ')'), at)
		receiver, _, _ := bytes.Cut(bytes.TrimRight(line[at:after], ") "), []byte("["))
		if typeName := lastName(0, receiver).Name; typeName != "" {
			b.receiver = typeName + "."
		}
		at = skip(line, after, " ")
	case hasPrefix(rest, "<"): // type parameters
		at = skip(line, max(skipBrackets(line, at, '<', '>'), at), " ")
	case hasPrefix(rest, "mut "):
		at += len("mut ")
	case at == end:
		return name, block{}
	}
	// A name may be qualified, as in self.find and M:find.
	for end = wordEnd(line, at); b.kind == function && end+1 < len(line) && (line[end] == '.' || line[end] == ':') && isWordByte(line[end+1]); {
		at, end = end+1, wordEnd(line, end+1)
	}
	name = nameAt(start, line, at)
	rest := line[skip(line, end, " \t"):]
	isValue := b.kind == constant || b.kind == variable
	switch {
	case name.Name == "", s.traits&likeC != 0 && len(rest) > 0 && rest[0] != '{' && rest[0] != ':' && rest[0] != '/' && !hasPrefix(rest, "final"):
		b.kind = 0
	case isValue && s.traits&nesting != 0 && isFunctionValue(rest):
		b.kind = function
	case b.kind == variable, isValue && s.traits&nesting != 0 && start > 0 && (s.text[start-1] == ' ' || s.text[start-1] == '\t'):
		b.kind = 0
	case keyword == "namespace":
		b.kind = constant // What lies in it is seldom indented.
	}
	return name, b
}

// isFunctionValue reports whether what follows a name gives it a function as its value.
func isFunctionValue(rest []byte) bool {
	_, value, _ := bytes.Cut(rest[:min(len(rest), maxSignature)], []byte("= "))
	value = bytes.TrimPrefix(value, []byte("async "))
	parameters := wordEnd(value, 0)
	if hasPrefix(value, "(") {
		if parameters = skipBrackets(value, 0, '(', ')'); parameters < 0 {
			return len(value) <= len("({") // They go on in the next line.
		}
	}
	after := value[parameters:]
	return string(value[:parameters]) == "function" || hasPrefix(after, " =>") || hasPrefix(after, ": ") && bytes.Contains(after, []byte(" =>"))
}

// withoutKeyword parses a line that no keyword makes a definition.
func (s *codeScanner) withoutKeyword(start int, line []byte) (Definition, block) {
	if s.traits&(signatures|capitals) == 0 || !isWordByte(line[0]) && line[0] != '@' && line[0] != '~' {
		return Definition{}, block{}
	}
	i := slices.IndexFunc(line[:min(len(line), maxSignature)], func(c byte) bool { return headEnds[c] })
	if i <= 0 {
		return Definition{}, block{}
	}
	head := bytes.TrimRight(line[:i], " \t")
	switch {
	case s.traits&capitals != 0:
		if word := head[:wordEnd(head, 0)]; line[i] == '=' && (len(word) == len(head) || head[len(word)] == ':') && isCapitals(word) {
			return nameAt(start, line, 0), block{kind: constant}
		}
	case s.traits&likeC != 0 && hasPrefix(line, "typedef "):
		if hasPrefix(line[i:], "(*") {
			return nameAt(start, line, i+len("(*")), block{kind: constant}
		}
		return lastName(start, head), block{kind: constant}
	case line[i] == '=':
		if bytes.Contains(head, []byte("static final ")) || bytes.Contains(head, []byte("const ")) || bytes.Contains(head, []byte("constexpr ")) {
			return lastName(start, bytes.TrimRight(head, "[]")), block{kind: constant}
		}
		if s.traits&nesting != 0 && isFunctionValue(line[i:]) {
			if name := lastName(start, head); name.Name != "" {
				return name, block{kind: function}
			}
		}
	case line[i] == '(' && line[len(line)-1] != ';' || line[i] == '(' && s.traits&(likeC|nesting) == 0:
		return s.signature(start, head, start+i)
	}
	return Definition{}, block{}
}

func isCapitals(word []byte) bool {
	return len(word) > 1 && !bytes.ContainsFunc(word, func(r rune) bool { return r > 'Z' && r != '_' })
}

// signature returns the function whose name ends head, if its parameters, which start at
// an offset in the text, are followed by a body.
func (s *codeScanner) signature(start int, head []byte, parameters int) (Definition, block) {
	end := skipBrackets(s.text, parameters, '(', ')')
	if end < 0 || !s.startsBody(s.text[end:min(end+maxSignature, len(s.text))]) {
		return Definition{}, block{}
	}
	if i := bytes.LastIndexByte(head, '<'); i > 0 && head[len(head)-1] == '>' {
		head = head[:i]
	}
	name := lastName(start, head)
	if name.Name == "" || statements[name.Name] != 0 || statements[string(head[:wordEnd(head, 0)])] != 0 || name.Start > start && s.text[name.Start-1] == '.' {
		return Definition{}, block{}
	}
	return name, block{kind: function}
}

// startsBody reports whether text, which follows parameters, leads to a function's body.
func (s *codeScanner) startsBody(text []byte) bool {
	for text = bytes.TrimLeft(text, " \t\r\n"); len(text) > 0; text = bytes.TrimLeft(text, " \t\r\n") {
		word := text[:wordEnd(text, 0)]
		switch {
		case text[0] == '{', hasPrefix(text, "=>") && s.traits&nesting == 0:
			return true
		case text[0] == ':', hasPrefix(text, "->"), string(word) == "throws", string(word) == "where":
			end := bytes.IndexAny(text, "{;")
			return end >= 0 && text[end] == '{'
		case hasPrefix(word, "__"), string(word) == "const", string(word) == "override", string(word) == "noexcept", string(word) == "final":
			text = text[max(skipBrackets(text, len(word), '(', ')'), len(word)):]
		default:
			return false
		}
	}
	return false
}
