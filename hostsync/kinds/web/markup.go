package web

import (
	"bytes"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxLinks is how many of one page's links are read.
const maxLinks = 100_000

// markup is what a page says to crawlers.
type markup struct {
	base, author      string
	links             []string
	noIndex, noFollow bool
}

var refreshTarget = regexp.MustCompile(`(?i)url\s*=\s*['"]?([^'"]+)`)

// scan reads tags one by one, which works for pages too broken to parse.
func (m *markup) scan(text []byte) {
	for tokens := html.NewTokenizer(bytes.NewReader(text)); len(m.links) < maxLinks; {
		switch tokens.Next() {
		case html.ErrorToken:
			return
		case html.StartTagToken, html.SelfClosingTagToken:
			tag := tokens.Token()
			if tag.DataAtom == atom.Noscript {
				tokens.NextIsNotRawText()
			}
			m.note(tag)
		default:
		}
	}
}

func (m *markup) note(tag html.Token) {
	attr := func(name string) string { return attribute(tag.Attr, name) }
	rel := strings.Fields(strings.ToLower(attr("rel")))
	switch tag.DataAtom {
	case atom.A, atom.Area:
		if !slices.Contains(rel, "nofollow") {
			m.links = append(m.links, attr("href"))
		}
	case atom.Link:
		if slices.Contains(rel, "next") {
			m.links = append(m.links, attr("href"))
		}
	case atom.Frame, atom.Iframe:
		m.links = append(m.links, attr("src"))
	case atom.Base:
		m.base = attr("href")
	case atom.Meta:
		switch name := strings.ToLower(attr("name") + attr("http-equiv")); name {
		case "robots", agent:
			m.obey(attr("content"))
		case "author":
			author := strings.Join(strings.Fields(attr("content")), " ")
			m.author = strings.ToValidUTF8(author[:min(len(author), 200)], "")
		case "refresh":
			if target := refreshTarget.FindStringSubmatch(attr("content")); target != nil {
				m.links = append(m.links, target[1])
			}
		}
	default:
	}
}

// valued matches a directive with a value, which may be "none".
var valued = regexp.MustCompile(`(max-[a-z-]+|unavailable_after)\s*:[^,]*`)

var directive = regexp.MustCompile(`([a-z][\w-]*)\s*(:?)`)

// obey reads a list of directives. Those after a crawler's name, as in
// "googlebot: noindex, nofollow", are for that crawler only.
func (m *markup) obey(directives string) {
	forUs := true
	for _, match := range directive.FindAllStringSubmatch(valued.ReplaceAllString(strings.ToLower(directives), ""), -1) {
		if word := match[1]; match[2] == ":" {
			forUs = word == agent
		} else if forUs {
			m.noIndex = m.noIndex || word == "noindex" || word == "none"
			m.noFollow = m.noFollow || word == "nofollow" || word == "none"
		}
	}
}

func (m *markup) followed() []string {
	if m.noFollow {
		return nil
	}
	return slices.DeleteFunc(m.links, func(link string) bool { return link == "" })
}

// baseURL returns what the links of a page at u are relative to.
func (m *markup) baseURL(u *url.URL) *url.URL {
	if base, err := u.Parse(m.base); err == nil {
		return base
	}
	return u
}

func attribute(attributes []html.Attribute, name string) string {
	for _, a := range attributes {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}
