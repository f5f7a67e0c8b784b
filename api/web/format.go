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
	"inseam/hostsync/status"
	"inseam/oauth/identity"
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
	"short":       model.ShortAddress,
	"base":        path.Base,
	"badge":       badge,
	"crumbs":      crumbs,
	"sentence":    sentence,
	"sender":      sender,
	"why":         why,
	"linkCommand": ops.LinkCommand,
	"comma":       humanize.Comma,
	"several":     several,
	"size":        func(n int64) string { return humanize.Bytes(uint64(max(n, 0))) },
	"percent":     func(share float64) int { return int(math.Floor(share*100 + 1e-6)) },
}

func several(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}

// hostOf is the host's id in a full address.
func hostOf(address string) string {
	host, _, _ := strings.Cut(model.ShortAddress(address), "/")
	return host
}

// reasonKinds start the reason for which a document has no text.
var reasonKinds = regexp.MustCompile(`^(no-text|encrypted|too-large|failed): `)

// why is such a reason without its kind.
func why(reason string) string { return reasonKinds.ReplaceAllString(reason, "") }

// Stale tells of a host that is not being synced, and how old its copy is. It is "" for any other.
func (dot view) Stale(h ops.HostInfo) template.HTML {
	var state string
	switch status.State(h.State) {
	case status.Offline:
		state = "is offline"
	case status.Error:
		state = "cannot be synced"
	default:
		return ""
	}
	age := template.HTML("Its first sync is not finished.")
	if !h.SyncedAt.IsZero() {
		age = "This is its copy from " + dot.When(h.SyncedAt) + "."
	}
	// Ids have only letters, digits and hyphens.
	return template.HTML(fmt.Sprintf(`<a href="%s">%s</a> %s. `, hostPath(dot.Network.Name, h.ID), h.ID, state)) + age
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
	rest := model.ShortAddress(address)
	for {
		name, below, found := strings.Cut(rest, "/")
		if !found {
			return trail
		}
		rest = below
		trail = append(trail, crumb{name, address[:len(address)-len(rest)]})
	}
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
