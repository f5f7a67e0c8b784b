package web

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // A person's zone may be one that the server's system lacks.
	"unicode"
	"unicode/utf8"

	"inseam/storage/model"
)

const (
	// zoneCookie is set by site.js, and has the name of the browser's time zone.
	zoneCookie = "inseam-zone"
	timeLayout = "2 Jan 2006, 15:04 MST"
)

var (
	// forOthers matches advice that names a tool, a tool's argument, or a command whose
	// job a page does.
	forOthers = regexp.MustCompile("(?:; |, and are kept until )[^;]*(?:" +
		"`(?:get|hosts|list|search|read|inseam (?:host|token) [^`]*)`|\\b(?:etag|ifMatch|ifAbsent|get lists|list or search|read it again)\\b)[^;]*")
	etags        = regexp.MustCompile(`(?:,? with the etag "?\w+"?|, so it has no etag| "[0-9a-f]{20}")`)
	stamps       = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)
	networkParts = regexp.MustCompile(regexp.QuoteMeta(model.Scheme) + `[a-z0-9-]+/`)
)

// wording puts the operations' messages, which agents and commands also get, into
// words for one person.
type wording struct {
	zone *time.Location
	// isName reports whether a word is the id of a host or a network that the person knows.
	isName func(string) bool
}

func wordingFor(v *visit) wording {
	w := wording{zone: time.UTC, isName: func(word string) bool { return v.person != nil && knows(v, word) }}
	if cookie, err := v.r.Cookie(zoneCookie); err == nil {
		name, _ := url.QueryUnescape(cookie.Value) // "" is UTC.
		if zone, err := time.LoadLocation(name); err == nil {
			w.zone = zone
		}
	}
	return w
}

func knows(v *visit, name string) bool {
	d := v.site.Store.Directory()
	return name == v.person.Name || slices.ContainsFunc(v.person.Networks(d), func(n *model.Network) bool {
		h := d.HostNamed(n.ID, name)
		return n.Name == name || h != nil && v.person.Reach(h) != 0
	})
}

// Say makes a sentence of a message.
func (w wording) Say(message string) string {
	message = etags.ReplaceAllString(forOthers.ReplaceAllString(message, ""), "")
	message = strings.ReplaceAll(networkParts.ReplaceAllString(message, ""), "`", "")
	message = stamps.ReplaceAllStringFunc(message, func(stamp string) string {
		t, err := time.Parse(time.RFC3339, stamp)
		if err != nil {
			return stamp
		}
		return t.In(w.zone).Format(timeLayout)
	})
	first, _, _ := strings.Cut(message, " ")
	first = strings.TrimRight(first, ",;:")
	if strings.ContainsFunc(first, func(r rune) bool { return !unicode.IsLower(r) }) || w.isName(first) {
		return strings.TrimSuffix(message, ".") + "."
	}
	return sentence(message)
}

// sentence gives a phrase of our own a capital and a full stop.
func sentence(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(text[size:], ".") + "."
}
