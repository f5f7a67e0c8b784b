package zipxml

import (
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxDepth = 1000

// Element is a place in a part that is being streamed. Its content can be
// read once, and only until its parent moves on; what is not read is skipped.
// Names have no prefix. The zero Element is empty.
type Element struct {
	Name  string // empty for text
	Data  string // the text, if Name is empty
	attrs []xml.Attr
	depth int
	s     *stream
}

type stream struct {
	archive *Archive
	part    string
	decoder *xml.Decoder
	depth   int
}

// Root returns the outermost element of a part, or an empty one if the part
// is missing.
func (a *Archive) Root(name string) Element {
	r := a.open(name, maxUnpacked)
	if r == nil {
		return Element{}
	}
	buffered := bufio.NewReader(r)
	r = buffered
	if start, _ := buffered.Peek(1); len(start) == 1 && start[0] >= 0xfe {
		r = transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	}
	decoder := xml.NewDecoder(r)
	decoder.Strict, decoder.Entity, decoder.CharsetReader = false, xml.HTMLEntity, declaredCharset
	for root := range (Element{s: &stream{archive: a, part: name, decoder: decoder}}).Children() {
		return root
	}
	return Element{}
}

func declaredCharset(label string, r io.Reader) (io.Reader, error) {
	codec, err := htmlindex.Get(label)
	if err != nil || strings.HasPrefix(strings.ToLower(label), "utf") {
		return r, nil // UTF-16 was decoded by its mark, and the rest is tried as UTF-8
	}
	return codec.NewDecoder().Reader(r), nil
}

// next returns the next child of the element at depth.
func (s *stream) next(depth int, text bool) (Element, bool) {
	for s != nil && s.depth >= depth && s.archive.err == nil {
		token, err := s.decoder.RawToken()
		switch t := token.(type) {
		case xml.StartElement:
			if s.depth++; s.depth > maxDepth {
				err = errors.New("elements are nested too deeply")
			} else if s.depth == depth+1 && t.Name.Local != "Fallback" {
				// Office's Fallback repeats its sibling for older programs.
				return Element{Name: t.Name.Local, attrs: t.Attr, depth: s.depth, s: s}, true
			}
		case xml.EndElement:
			s.depth--
		case xml.CharData:
			if text && s.depth == depth {
				return Element{Data: string(t)}, true
			}
		}
		if errors.Is(err, io.EOF) {
			if s.depth == 0 {
				break
			}
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			s.archive.Fail(fmt.Errorf("%s: %w", s.part, err))
		}
	}
	return Element{}, false
}

// Children yields the elements directly inside e.
func (e Element) Children() iter.Seq[Element] { return e.content(false) }

// Nodes yields the elements and the text directly inside e.
func (e Element) Nodes() iter.Seq[Element] { return e.content(true) }

func (e Element) content(text bool) iter.Seq[Element] {
	return func(yield func(Element) bool) {
		for {
			if child, ok := e.s.next(e.depth, text); !ok || !yield(child) {
				return
			}
		}
	}
}

// Find yields the outermost elements inside e that have one of these names.
func (e Element) Find(names ...string) iter.Seq[Element] {
	return func(yield func(Element) bool) { e.find(names, yield) }
}

func (e Element) find(names []string, yield func(Element) bool) bool {
	for child := range e.Children() {
		if slices.Contains(names, child.Name) {
			if !yield(child) {
				return false
			}
		} else if !child.find(names, yield) {
			return false
		}
	}
	return true
}

// First returns the first element inside e with this name, or an empty one.
func (e Element) First(name string) Element {
	for found := range e.Find(name) {
		return found
	}
	return Element{}
}

// Text returns all the text inside e.
func (e Element) Text() string {
	var text strings.Builder
	for node := range e.Nodes() {
		text.WriteString(node.Data)
		text.WriteString(node.Text())
	}
	return text.String()
}

// Attr returns an attribute's value, or "".
func (e Element) Attr(name string) string {
	for _, attr := range e.attrs {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

// PrefixedAttr is Attr for a name that is also in use without a prefix.
func (e Element) PrefixedAttr(name string) string {
	for _, attr := range e.attrs {
		if attr.Name.Local == name && attr.Name.Space != "" {
			return attr.Value
		}
	}
	return ""
}

// Int returns an attribute that counts something, or otherwise if it is
// missing, negative or absurd.
func (e Element) Int(name string, otherwise int) int {
	value := e.Attr(name)
	if value == "" {
		return otherwise
	}
	if n, err := strconv.Atoi(value); err == nil && n >= 0 && n <= 1<<24 {
		return n
	}
	return otherwise
}
