package web

import (
	"net/url"
	"strconv"
)

// link returns path with a query of these names and values, less the empty ones.
func link(path string, pairs ...string) string {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			values.Set(pairs[i], pairs[i+1])
		}
	}
	if len(values) == 0 {
		return path
	}
	return path + "?" + values.Encode()
}

// with returns the page's own URL, with one value of its query changed.
func (v *visit) with(name, value string) string {
	values := v.r.URL.Query()
	values.Set(name, value)
	return v.r.URL.Path + "?" + values.Encode()
}

// paging links to the pages around one. A link is empty where there is none.
type paging struct {
	Previous, Next string
	// The page has the items from First to Last of Total, where that is known.
	First, Last, Total int64
}

// pageOf cuts out the part of all that the query's "from" asks for.
func pageOf[T any](v *visit, all []T, size int) ([]T, paging) {
	from := min(v.query.count("from"), len(all))
	to := min(from+size, len(all))
	p := v.paging(from, size, to < len(all))
	p.First, p.Last, p.Total = int64(from+1), int64(to), int64(len(all))
	return all[from:to], p
}

func (v *visit) paging(from, size int, more bool) (p paging) {
	if from > 0 {
		p.Previous = v.with("from", strconv.Itoa(max(from-size, 0)))
	}
	if more {
		p.Next = v.with("from", strconv.Itoa(from+size))
	}
	return p
}
