package web

import (
	"maps"
	"net/mail"
	"net/url"
	"strings"

	"inseam/api/ops"
	"inseam/indexer/schema"
	"inseam/query"
)

// label is a document's sender, author or tag, as a link that narrows a search to it.
type label struct{ Text, Hint, Link string }

// labelsOf takes the query of the search to narrow.
func labelsOf(fields ops.HitFields, asked url.Values) (labels []label) {
	add := func(text, field, value string) {
		f := query.Filter{Field: field, Value: value}.String()
		narrowed := maps.Clone(asked)
		narrowed.Del("from")
		if q := asked.Get("q"); !strings.Contains(" "+q+" ", " "+f+" ") {
			narrowed.Set("q", f+" "+q)
		}
		labels = append(labels, label{text, "Search for " + f, searchPath + "?" + narrowed.Encode()})
	}
	if fields.From != "" {
		value := fields.From
		if a, err := mail.ParseAddress(value); err == nil {
			value = a.Address // One person may write under several names.
		}
		add("From "+sender(fields.From), schema.From, value)
	}
	if fields.Author != "" {
		add("By "+fields.Author, schema.Author, fields.Author)
	}
	for _, tag := range fields.Tags[:min(len(fields.Tags), tagsShown)] {
		add("#"+tag, schema.Tag, tag)
	}
	return labels
}

const tagsShown = 20

// sender is the name in a mail's From, or else all of it.
func sender(from string) string {
	if a, err := mail.ParseAddress(from); err == nil && a.Name != "" {
		return a.Name
	}
	return from
}
