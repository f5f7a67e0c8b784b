package web

import (
	"net/url"
	"strconv"
	"strings"
)

// values are a request's query, or its posted form.
type values struct{ url.Values }

// count returns a number that is not negative, or 0.
func (f values) count(name string) int {
	n, _ := strconv.Atoi(f.Get(name))
	return max(n, 0)
}

// id returns an id, or 0, which nothing has.
func (f values) id(name string) uint64 {
	n, _ := strconv.ParseUint(f.Get(name), 10, 64)
	return n
}

// lines returns the lines of a text area that are not blank.
func (f values) lines(name string) (lines []string) {
	for line := range strings.Lines(f.Get(name)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
