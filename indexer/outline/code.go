package outline

import (
	"bytes"
	"slices"

	"inseam/storage/blob"
)

// maxConstants is the most that are kept of one text. Only generated ones have more.
const maxConstants = 2000

// Definition is the name of a function, type or constant, where it is defined.
type Definition struct {
	Span
	Name string
}

// block is a function or a type whose end is still to come.
type block struct {
	indent int
	kind   kind
	// heading is its number, or -1 if it has no name.
	heading int
	// members says that each line directly in it starts with a definition, and typedef that its last line has one.
	members, typedef bool
	memberIndent     int
	// receiver is the type of a method that is written outside it, and a dot.
	receiver string
}

// codeScanner finds definitions by the first words of each line, and their ends by
// indentation. So it can start anywhere in a text, and one odd line spoils nothing after it.
type codeScanner struct {
	*language
	text        []byte
	headings    []heading
	definitions []Definition
	constants   int

	open []block
	// lead is where the comments before this line start, or -1. lastEnd is the end of the last line of code.
	lead, lastEnd int
	// closing ends the comment or string that this line is in.
	closing string
}

// scanCode returns a text's functions and types, each with the comments before it, and the names that it defines.
func scanCode(mime string, text []byte, lineEnd byte) ([]heading, []Definition) {
	s := codeScanner{language: languages[mime], text: text, lead: -1}
	if s.language != nil {
		const usualDefinition = 400 // bytes
		s.definitions = make([]Definition, 0, min(len(text)/usualDefinition+1, maxConstants))
		s.scan(lineEnd, len(text))
	}
	return s.headings, s.definitions
}

// Enclosing returns the titles of the functions and types around an offset in source
// code, innermost first.
func Enclosing(mime string, text []byte, offset int) (titles []string) {
	s := codeScanner{language: languages[mime], text: text, lead: -1, constants: maxConstants}
	if s.language == nil {
		return nil
	}
	if s.longStrings == nil {
		start := afterLastBlock(text[:offset])
		s.text, offset = text[start:], offset-start
	}
	lineEnd := blob.LineEnd(s.text)
	s.scan(lineEnd, offset)
	var o Outline
	o.nest(s.headings, s.text, lineEnd, blob.Label{})
	for n := o.At(offset); n >= 0; n = o.Sections[n].Parent {
		titles = append(titles, o.Sections[n].Title)
	}
	return titles
}

// afterLastBlock returns the end of the last line that only closes a brace and is not
// indented, or 0. Unless that is inside a string, no block goes on after it.
func afterLastBlock(text []byte) (end int) {
	for at := 0; ; at++ {
		i := bytes.IndexByte(text[at:], '}')
		if i < 0 {
			return end
		}
		at += i
		if rest := bytes.TrimPrefix(text[at+1:], []byte(";")); at > 0 && text[at-1] == '\n' && hasPrefix(rest, "\n") {
			end = len(text) - len(rest) + 1
		}
	}
}

// scan reads lines until one of code ends after an offset.
func (s *codeScanner) scan(lineEnd byte, offset int) {
	for at, line := range lines(s.text, lineEnd) {
		indent := 0
		for indent < len(line) && (line[indent] == ' ' || line[indent] == '\t') {
			indent++
		}
		s.line(at, indent, line[indent:])
		if len(s.definitions) >= maxSections || s.lastEnd > offset {
			break
		}
	}
}

func (s *codeScanner) line(at Span, indent int, line []byte) {
	inFunction := len(s.open) > 0 && s.open[len(s.open)-1].kind == function && indent > s.open[len(s.open)-1].indent
	switch {
	case s.closing != "":
		if s.closing != "*/" {
			s.lastEnd = at.End
		}
		if bytes.Contains(line, []byte(s.closing)) {
			s.closing = ""
		}
		return
	case len(line) == 0:
		s.lead = -1
		return
	case !isWordByte(line[0]) || line[0] == 't':
		if s.isComment(line) {
			if s.lead < 0 {
				s.lead = at.Start
			}
			if hasPrefix(line, "/*") && !bytes.Contains(line, []byte("*/")) {
				s.closing = "*/"
			}
			return
		}
	}
	if !inFunction {
		s.closeBlocks(at, indent, line)
	}
	if !inFunction || s.traits&nesting != 0 {
		s.define(at, indent, line)
	}
	s.lead, s.lastEnd = -1, at.End
	for _, quote := range s.longStrings {
		if opensString(line, quote) {
			s.closing = quote
		}
	}
}

func (s *codeScanner) isComment(line []byte) bool {
	if !slices.ContainsFunc(s.comments, func(start string) bool { return start[0] == line[0] && hasPrefix(line, start) }) {
		return false
	}
	// An annotation or a template may have the definition on its own line.
	last := line[len(line)-1]
	return line[0] != '@' && line[0] != 't' || last != '{' && last != '}' && (line[0] == 't' || !hasPrefix(line[wordEnd(line, 1):], " "))
}

// opensString reports whether a line leaves a quote open, outside its other strings and its comment.
func opensString(line []byte, quote string) bool {
	if !bytes.Contains(line, []byte(quote)) {
		return false
	}
	closing := ""
	for i := 0; i < len(line); i++ {
		switch rest := line[i:]; {
		case closing != "" && closing != "`" && rest[0] == '\\':
			i++
		case closing != "":
			if hasPrefix(rest, closing) {
				i, closing = i+len(closing)-1, ""
			}
		case hasPrefix(rest, quote):
			i, closing = i+len(quote)-1, quote
		case rest[0] == '"', rest[0] == '\'':
			closing = string(rest[:1])
		case hasPrefix(rest, "// "), hasPrefix(rest, "# "):
			return false
		}
	}
	return closing == quote
}

// closeBlocks ends those that a line is not indented in.
func (s *codeScanner) closeBlocks(at Span, indent int, line []byte) {
	for len(s.open) > 0 && s.open[len(s.open)-1].indent >= indent && !s.continues(line) {
		b, end := s.open[len(s.open)-1], s.lastEnd
		if b.indent == indent && (line[0] == '}' || string(line) == "end") {
			end = at.End
			if name := lastName(at.Start+indent, bytes.TrimRight(line, "; ")); b.typedef && name.Name != "" {
				s.definitions = append(s.definitions, name)
			}
		}
		if s.open = s.open[:len(s.open)-1]; b.heading >= 0 {
			s.headings[b.heading].end = end
		}
	}
}

// continues reports whether a line belongs to a block without being indented in it.
func (s *codeScanner) continues(line []byte) bool {
	word, last := line[:wordEnd(line, 0)], line[len(line)-1]
	switch string(word) {
	case "where", "rescue", "ensure":
		return true
	case "":
		return line[0] == '{' || line[0] == '#' || line[0] == ')' && len(line) > 1 || (line[0] == '}' || line[0] == ']') && last == '{'
	}
	return s.traits&likeC != 0 && last == ':' && len(word) == len(line)-1 // a label
}

// define adds what a line defines, if anything.
func (s *codeScanner) define(at Span, indent int, line []byte) {
	var around *block
	if len(s.open) > 0 {
		around = &s.open[len(s.open)-1]
	}
	start := at.Start + indent
	name, b := s.parse(start, line)
	if around != nil && around.members && b.kind == 0 && isWordByte(line[0]) && (around.memberIndent == 0 || around.memberIndent == indent) {
		around.memberIndent, name, b.kind = indent, nameAt(start, line, 0), constant
	}
	switch {
	case b.kind == 0, indent > 0 && s.traits&unindented != 0 && b.kind == function:
		return
	case b.kind == constant:
		if name.Name != "" && s.constants < maxConstants && (around == nil || around.kind != function) {
			s.constants, s.definitions = s.constants+1, append(s.definitions, name)
		}
		return
	}
	b.indent, b.heading = indent, -1
	if name.Name != "" {
		h := heading{offset: at.Start, level: len(s.open) + 1, title: b.receiver + name.Name}
		if s.lead >= 0 {
			h.offset = s.lead
		}
		b.heading, s.headings, s.definitions = len(s.headings), append(s.headings, h), append(s.definitions, name)
	}
	s.open = append(s.open, b)
}
