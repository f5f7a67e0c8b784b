// Package filter takes the field:value filters out of a query, and turns them into a
// condition for the index and a test for each record.
//
// It asks only the caller's view of the index, so which names are fields, and where a
// link leads, tell nothing of other documents.
package filter

import (
	"context"
	"regexp"
	"strings"

	"inseam/indexer"
	"inseam/indexer/schema"
	"inseam/storage/model"
)

// maxFilters is the most that a query may have.
const maxFilters = 16

// Filter asks for the documents with a value in a field, or with Not for the others.
type Filter struct {
	Field, Value string
	Not          bool
}

// String returns the filter as it is written in a query. No value has a way to hold a
// quotation mark, so that is written as a space.
func (f Filter) String() string {
	text := quotes.ReplaceAllString(f.Value, " ")
	if !bareValue.MatchString(text) {
		text = `"` + text + `"`
	}
	if f.Not {
		return "-" + f.Field + ":" + text
	}
	return f.Field + ":" + text
}

const (
	quote    = `["“”„]`
	noQuotes = `[^"“”„]*`
	bare     = `[^\s"“”„:/][^\s"“”„]*`
)

var (
	quotes    = regexp.MustCompile(quote)
	bareValue = regexp.MustCompile(`^` + bare + `$`)
	// token is a phrase, which holds no filter, or a filter's sign, name and value.
	token = regexp.MustCompile(quote + noQuotes + quote + `|(?:^|\s)(-?)(\pL[\pL\pM\pN_.-]*):(?:` + quote + `(` + noQuotes + `)` + quote + `|(\[\[[^\]]*\]\]|` + bare + `))`)
)

// Cut returns a query without its filters, and those. A name that is no field of any
// document in the view stays among the words.
func Cut(ctx context.Context, index indexer.View, q string) (words string, filters []Filter, err error) {
	if !strings.Contains(q, ":") {
		return q, nil, nil
	}
	known, done := map[string]bool{schema.Type: true}, 0
	for _, m := range token.FindAllStringSubmatchIndex(q, -1) {
		group := func(n int) string { return q[max(m[2*n], 0):max(m[2*n+1], 0)] }
		f := Filter{Field: schema.Key(group(2)), Value: strings.TrimSpace(group(3) + group(4)), Not: group(1) != ""}
		if f.Value == "" {
			continue
		}
		if _, asked := known[f.Field]; !asked && len(known) <= 2*maxFilters {
			if known[f.Field], err = index.HasAny(ctx, schema.Named(f.Field).Presence()); err != nil {
				return "", nil, err
			}
		}
		if known[f.Field] {
			words, done, filters = words+q[done:m[0]]+" ", m[1], append(filters, f)
		}
	}
	if len(filters) > maxFilters {
		return "", nil, model.TooLarge.Errorf("q has %d filters, and the limit is %d; use fewer", len(filters), maxFilters)
	}
	if filters == nil {
		return q, nil, nil
	}
	return strings.TrimSpace(words + q[done:]), filters, nil
}
