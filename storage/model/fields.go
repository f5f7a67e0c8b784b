package model

import (
	"iter"
	"strings"
)

// Fields is a list of names with values, such as a mail's sender or a note's tags.
// A name may have several values, which keep their order. The zero value is the
// empty list. It is a string so that it is immutable and records stay comparable:
// each name and each value ends with a NUL.
type Fields string

// With returns f with each value added under name. Empty values are left out, and
// NUL characters are dropped.
func (f Fields) With(name string, values ...string) Fields {
	var b strings.Builder
	b.WriteString(string(f))
	for _, value := range values {
		if value = strings.ReplaceAll(value, "\x00", ""); value != "" {
			b.WriteString(strings.ReplaceAll(name, "\x00", "") + "\x00" + value + "\x00")
		}
	}
	return Fields(b.String())
}

// All yields each name and value, in the order in which they were added.
func (f Fields) All() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for rest := string(f); rest != ""; {
			var name, value string
			name, rest, _ = strings.Cut(rest, "\x00")
			value, rest, _ = strings.Cut(rest, "\x00")
			if !yield(name, value) {
				return
			}
		}
	}
}

// Values returns every value of name.
func (f Fields) Values(name string) (values []string) {
	for n, value := range f.All() {
		if n == name {
			values = append(values, value)
		}
	}
	return values
}

// Get returns the first value of name, or "".
func (f Fields) Get(name string) string {
	for n, value := range f.All() {
		if n == name {
			return value
		}
	}
	return ""
}
