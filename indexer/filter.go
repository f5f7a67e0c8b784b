package indexer

import (
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// Filter narrows a query. The zero Filter passes every document.
//
// Callers check the globs and the times again on each record, so there an engine may
// pass too much, at a cost in speed. It must never pass too little.
type Filter struct {
	// A document passes if its FoldPath matches Glob and not NotGlob. Each is a valid
	// doublestar pattern, or empty.
	Glob, NotGlob string
	// A document passes if it was modified at After or later, and before Before.
	After, Before time.Time
	Need          Need
	// Order is that in which Rank gives the documents.
	Order Order
}

// Order is an order of documents.
type Order uint8

// The orders. Those by time go by the microsecond, and then by id in the same direction.
const (
	Best Order = iota
	Newest
	Oldest
)

// FoldPath returns a path or a glob in the form in which the two are compared.
func FoldPath(path string) string { return strings.ToLower(norm.NFC.String(path)) }

// PassesPath applies the globs.
func (f *Filter) PassesPath(path string) bool {
	if f.Glob == "" && f.NotGlob == "" {
		return true
	}
	path = FoldPath(path)
	return (f.Glob == "" || doublestar.MatchUnvalidated(f.Glob, path)) && (f.NotGlob == "" || !doublestar.MatchUnvalidated(f.NotGlob, path))
}

// PassesTime applies After and Before.
func (f *Filter) PassesTime(modified time.Time) bool {
	return (f.After.IsZero() || !modified.Before(f.After)) && (f.Before.IsZero() || modified.Before(f.Before))
}

// Need is a condition on a document's terms. The zero Need always holds.
//
// Outside a NoneOf it only narrows what the caller then checks in the text, so
// an engine may treat a part that is costly as if it held. Inside a NoneOf all
// is exact: there it is made of AllOf, AnyOf, HasTerm and HasPrefix. Anywhere,
// an engine may err about bigrams and shingles as a Bloom filter does.
type Need struct {
	Op   Op
	Text string
	Of   []Need
}

// Op is the kind of a Need.
type Op uint8

// The kinds of Need. The first three are about Of, the others about Text.
const (
	AllOf Op = iota
	AnyOf
	NoneOf
	HasTerm
	HasPair   // Text is one of analysis.Pairs
	HasPrefix // some word starts with Text
	HasSuffix // some word ends with Text
	HasInfix  // some word contains Text
)

// Always reports whether n is the Need that always holds.
func (n Need) Always() bool { return n.Op == AllOf && len(n.Of) == 0 }
