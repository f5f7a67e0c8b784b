// Package filter takes the field:value filters out of a query, and turns them into a
// condition for the index and a test for each record.
//
// It asks only the caller's view of the index, so which names are fields, and where a
// link leads, tell nothing of other documents.
package filter

import (
	"context"
	"regexp"
	"slices"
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
	if !bareValue.MatchString(text) || strings.HasSuffix(text, ")") {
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
	// token is a phrase, which holds no filter, or a filter's conjunction, sign, name and
	// value. Parentheses around filters change nothing, since OR binds closer than the rest.
	token = regexp.MustCompile(quote + noQuotes + quote + `|(?:^|\s)(?:(OR|AND)\s+)?\(*(-?)(\pL[\pL\pM\pN_.-]*):(?:` + quote + `(` + noQuotes + `)` + quote + `|(\[\[[^\]]*\]\]|` + bare + `))\)*`)
)

// Cut returns a query without its filters, and those. A name that is no field of any
// document in the view stays among the words.
func Cut(ctx context.Context, index indexer.View, q string) (words string, filters []Group, err error) {
	if !strings.Contains(q, ":") {
		return q, nil, nil
	}
	known, done := map[string]bool{schema.Type: true}, 0
	for _, m := range token.FindAllStringSubmatchIndex(q, -1) {
		group := func(n int) string { return q[max(m[2*n], 0):max(m[2*n+1], 0)] }
		f := Filter{Field: schema.Key(group(3)), Value: strings.TrimSpace(group(4) + withoutClosing(group(5))), Not: group(2) != ""}
		if f.Value == "" {
			continue
		}
		if _, asked := known[f.Field]; !asked && len(known) <= 2*maxFilters {
			if known[f.Field], err = index.HasAny(ctx, schema.Named(f.Field).Presence()); err != nil {
				return "", nil, err
			}
		}
		if !known[f.Field] {
			continue
		}
		if last := len(filters) - 1; group(1) == "OR" && last >= 0 && done == m[0] {
			filters[last] = append(filters[last], f)
		} else {
			filters = append(filters, Group{f})
		}
		words, done = words+q[done:m[0]]+" ", m[1]
	}
	if count := len(slices.Concat(filters...)); count > maxFilters {
		return "", nil, model.TooLarge.Errorf("q has %d filters, and the limit is %d; use fewer", count, maxFilters)
	}
	if filters == nil {
		return q, nil, nil
	}
	return strings.TrimSpace(words + q[done:]), filters, nil
}

// withoutClosing drops the parentheses at the end of a value that were opened before it.
func withoutClosing(value string) string {
	for extra := strings.Count(value, ")") - strings.Count(value, "("); extra > 0; extra-- {
		value = strings.TrimSuffix(value, ")")
	}
	return value
}

// Group is filters of which a document must pass one.
type Group []Filter

// String returns the group as it is written in a query.
func (g Group) String() string {
	texts := make([]string, len(g))
	for i, f := range g {
		texts[i] = f.String()
	}
	return strings.Join(texts, " OR ")
}
