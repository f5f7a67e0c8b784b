package secret

import (
	"errors"
	"slices"
	"sort"
	"strings"
)

// The ways in which an edit of masked text is refused. None depends on what a
// secret's value is.
var (
	ErrSplitsMark = errors.New("the text to replace has only a part of a " + Mark + "; take in all of it, or none")
	ErrMarkCount  = errors.New("the replacement must keep each " + Mark + " of the text that it replaces, or none of them")
	ErrUnmasks    = errors.New("the change would show a value that is masked as " + Mark + "; leave it, and the name or BEGIN line that goes with it, as they are")
)

// A Replacement puts Text in the place of the masked text from Start to End.
type Replacement struct {
	Start, End int
	Text       string
}

// Editor changes a text through its masked form.
type Editor struct {
	// Masked is the text as an agent sees it.
	Masked string

	text   []byte
	syntax Syntax
	spans  []Span
	// marks has the start of each span's Mark in Masked.
	marks []int
}

// NewEditor starts on a UTF-8 text.
func NewEditor(text []byte, syntax Syntax) *Editor {
	e := &Editor{text: text, syntax: syntax, spans: Find(text, syntax)}
	e.Masked = string(Apply(text, e.spans))
	shift := 0
	for _, s := range e.spans {
		e.marks = append(e.marks, s.Start+shift)
		shift += len(Mark) - (s.End - s.Start)
	}
	return e
}

// Unmasked returns an Editor that masks nothing.
func Unmasked(text []byte) *Editor { return &Editor{Masked: string(text), text: text} }

// Apply returns the real text after replacements, which are in order and do not
// overlap. The marks in a replacement stand for the values that it replaces, in
// their order; one without marks removes those values.
func (e *Editor) Apply(replacements []Replacement) ([]byte, error) {
	var out []byte
	var kept []Span
	// write adds masked text in which the spans from first on have marks at these offsets.
	write := func(masked string, first int, marks []int, base int) {
		done := 0
		for i, mark := range marks {
			s := e.spans[first+i]
			out = append(out, masked[done:mark-base]...)
			kept = append(kept, Span{len(out), len(out) + s.End - s.Start, s.rule})
			out, done = append(out, e.text[s.Start:s.End]...), mark-base+len(Mark)
		}
		out = append(out, masked[done:]...)
	}
	done, next := 0, 0
	for _, r := range replacements {
		first, after := sort.SearchInts(e.marks, r.Start), sort.SearchInts(e.marks, r.End)
		if first > 0 && e.marks[first-1]+len(Mark) > r.Start || after > 0 && e.marks[after-1]+len(Mark) > r.End {
			return nil, ErrSplitsMark
		}
		write(e.Masked[done:r.Start], next, e.marks[next:first], done)
		marks, err := e.marksIn(r, e.marks[first:after])
		if err != nil {
			return nil, err
		}
		write(r.Text, first, marks, 0)
		done, next = r.End, after
	}
	write(e.Masked[done:], next, e.marks[next:], done)
	return out, e.checkHidden(out, kept)
}

// marksIn returns the offsets in a replacement's text of the marks that stand for
// the replaced ones. The text may also have had the word of its own.
func (e *Editor) marksIn(r Replacement, replaced []int) ([]int, error) {
	before, after := offsetsOfMark(e.Masked[r.Start:r.End]), offsetsOfMark(r.Text)
	if len(replaced) == 0 || len(after) == 0 {
		return nil, nil
	}
	if len(before) != len(after) {
		return nil, ErrMarkCount
	}
	var marks []int
	for i, offset := range before {
		if _, isValue := slices.BinarySearch(replaced, r.Start+offset); isValue {
			marks = append(marks, after[i])
		}
	}
	return marks, nil
}

func offsetsOfMark(s string) (offsets []int) {
	for at := 0; ; at += len(Mark) {
		i := strings.Index(s[at:], Mark)
		if i < 0 {
			return offsets
		}
		at += i
		offsets = append(offsets, at)
	}
}

// checkHidden asks that each value is masked again, exactly and by the same rule.
// Were any cover enough, the outcome would tell what a value looks like.
func (e *Editor) checkHidden(text []byte, kept []Span) error {
	if len(kept) == 0 {
		return nil
	}
	found := Find(text, e.syntax)
	for _, s := range kept {
		i := sort.Search(len(found), func(i int) bool { return found[i].Start >= s.Start })
		if i == len(found) || found[i] != s {
			return ErrUnmasks
		}
	}
	return nil
}
