package web

import (
	"fmt"
	"html/template"
	"math"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"inseam/api/ops"
	"inseam/oauth/identity"
	"inseam/query"
	"inseam/storage/model"
)

// functions put documents, hosts and numbers into words and links.
var functions = template.FuncMap{
	"asset":       assetURL,
	"join":        strings.Join,
	"minPassword": func() int { return identity.MinPassword },
	"link":        link,
	"document":    ops.DocumentLink,
	"folder":      folderLink,
	"hostPath":    hostPath,
	"short":       shortAddress,
	"base":        path.Base,
	"badge":       badge,
	"crumbs":      crumbs,
	"sentence":    sentence,
	"comma":       humanize.Comma,
	"several":     several,
	"size":        func(n int64) string { return humanize.Bytes(uint64(max(n, 0))) },
	"percent":     func(share float64) int { return int(math.Floor(share*100 + 1e-6)) },
}

// headingSigns start a heading in Markdown, which extracted text is too.
var headingSigns = regexp.MustCompile(`(?m)^#{1,6} `)

func several(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}

// shortAddress leaves out the network.
func shortAddress(address string) string {
	_, short, _ := strings.Cut(strings.TrimPrefix(address, model.Scheme), "/")
	return short
}

// badge is the few letters on a document's icon.
func badge(name string) string {
	if extension := strings.TrimPrefix(path.Ext(name), "."); len(extension) <= 4 {
		return extension
	}
	return ""
}

func folderLink(address string) string { return link(browsePath, "address", address) }

// crumb is a folder on the way to an address.
type crumb struct{ Name, Address string }

// crumbs lists the host and the folders above a full address.
func crumbs(address string) (trail []crumb) {
	rest := shortAddress(address)
	for {
		name, below, found := strings.Cut(rest, "/")
		if !found {
			return trail
		}
		rest = below
		trail = append(trail, crumb{name, address[:len(address)-len(rest)]})
	}
}

// marked writes text[from:to] as HTML, with the marks that lie in it. The first
// one that starts at hit or later, unless that is negative, is the place to scroll
// to. It returns the marks that are left.
func marked(text string, from, to int, marks []query.Span, hit int) (template.HTML, []query.Span) {
	var out strings.Builder
	for ; len(marks) > 0 && marks[0].Start < to; marks = marks[1:] {
		start, end, tag := max(marks[0].Start, from), min(marks[0].End, to), "<mark>"
		if start >= end {
			continue
		}
		if hit >= 0 && start >= hit {
			tag, hit = `<mark id="hit">`, -1
		}
		out.WriteString(template.HTMLEscapeString(text[from:start]) + tag + template.HTMLEscapeString(text[start:end]) + "</mark>")
		from = end
	}
	out.WriteString(template.HTMLEscapeString(text[from:to]))
	return template.HTML(out.String()), marks
}

// When tells a time relative to now.
func (dot view) When(t time.Time) template.HTML {
	const day = 24 * time.Hour
	text := t.In(dot.zone).Format("2 Jan 2006")
	switch distance := dot.now.Sub(t).Abs().Round(time.Minute); {
	case distance < 2*time.Minute && t.After(dot.now):
		text = "in a moment"
	case distance < 2*time.Minute:
		text = "just now"
	case distance < 2*time.Hour:
		text = dot.relative(t, distance.Minutes(), "minutes")
	case distance < 2*day:
		text = dot.relative(t, distance.Hours(), "hours")
	case distance <= 90*day:
		text = dot.relative(t, distance.Hours()/24, "days")
	}
	return template.HTML(fmt.Sprintf(`<time datetime="%s" title="%s">%s</time>`,
		t.UTC().Format(time.RFC3339), t.In(dot.zone).Format(timeLayout), text))
}

func (dot view) relative(t time.Time, n float64, unit string) string {
	if t.After(dot.now) {
		return fmt.Sprintf("in %.0f %s", n, unit)
	}
	return fmt.Sprintf("%.0f %s ago", n, unit)
}
