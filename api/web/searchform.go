package web

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"inseam/api/ops"
	"inseam/indexer/schema"
	"inseam/query"
	"inseam/storage/model"
)

// choiceGroup is a filter whose values are one click each. The first is the default.
type choiceGroup struct {
	Field, Title string
	Choices      []choice
}

type choice struct{ Value, Label string }

var choiceGroups = []choiceGroup{
	{"type", "Type", []choice{
		{"", "All"}, {"note", "Notes"}, {"pdf", "PDFs"}, {"document", "Documents"}, {"sheet", "Sheets"}, {"slides", "Slides"},
		{"mail", "Mail"}, {"code", "Code"}, {"web", "Web"}, {"picture", "Pictures"}, {"issue", "Issues"},
	}},
	{"within", "Changed", []choice{{"", "Any time"}, {"7", "Past week"}, {"31", "Past month"}, {"366", "Past year"}}},
	{"sort", "Order", []choice{{"", "Best first"}, {"newest", "Newest"}, {"oldest", "Oldest"}}},
}

// searchAsked reads the search page's form.
func searchAsked(v *visit) ops.SearchInput {
	zone := wordingFor(v).zone
	// A day starts at the person's midnight. The operation explains what is no date.
	day := func(name string) string {
		if t, err := time.ParseInLocation(time.DateOnly, v.query.Get(name), zone); err == nil {
			return t.UTC().Format(time.RFC3339)
		}
		return v.query.Get(name)
	}
	in := ops.SearchInput{
		Sort: v.query.Get("sort"),
		Q:    v.query.Get("q"), TopK: hitsPerPage + 1, Offset: v.query.count("from"), Hosts: strings.Fields(v.query.Get("host")),
		Path: strings.TrimSpace(v.query.Get("path")), Exclude: v.query.Get("without"), ModifiedAfter: day("after"), ModifiedBefore: day("before"),
	}
	if kind := v.query.Get("type"); kind != "" {
		in.Q = query.Filter{Field: schema.Type, Value: kind}.String() + " " + in.Q
	}
	if days := v.query.count("within"); days > 0 {
		// Of two such times, the later holds.
		in.ModifiedAfter = max(in.ModifiedAfter, v.site.Store.Now().UTC().AddDate(0, 0, -days).Format(time.RFC3339))
	}
	return in
}

var extension = regexp.MustCompile(`^\.?(\w{1,8})$`)

// pathReadings are the searches that a person may mean by the field for a path, the
// likeliest first: a name or a pattern, an address as results show it, or an extension.
func pathReadings(in ops.SearchInput, hosts []string) []ops.SearchInput {
	if strings.HasPrefix(in.Path, model.Scheme) {
		in.Path = model.ShortAddress(in.Path)
	}
	readings, typed := []ops.SearchInput{in}, in.Path
	if host, rest, _ := strings.Cut(typed, "/"); slices.Contains(hosts, host) && (len(in.Hosts) == 0 || slices.Contains(in.Hosts, host)) {
		address := in
		address.Hosts, address.Path = []string{host}, ""
		if rest != "" {
			address.Path = "/" + rest
		}
		readings = append(readings, address)
		if literal := globSigns.Replace(address.Path); literal != address.Path {
			address.Path = literal
			readings = append(readings, address)
		}
	}
	if match := extension.FindStringSubmatch(typed); match != nil {
		// It comes first, or one folder of that name would hide every such file.
		in.Path = "{*." + match[1] + "," + typed + "}"
		readings[0] = in
	}
	return readings
}
