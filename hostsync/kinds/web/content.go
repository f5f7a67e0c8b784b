package web

import (
	"bytes"
	"hash/fnv"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

var (
	neverText       = []atom.Atom{atom.Script, atom.Style, atom.Template, atom.Input, atom.Link, atom.Svg, atom.Nav}
	navigationRoles = strings.Fields("navigation banner contentinfo search menu menubar")
	// navigationNames are the ids and classes that site generators give to what surrounds a page's text.
	navigationNames = strings.Fields(`nav navbar navigation navheader navfooter nav-panel breadcrumb breadcrumbs pagination skip-link
		cookie-banner headerlink hash-link sphinxsidebar mw-editsection mw-jump-link mw-navigation navbox printfooter`)
	// marginNames are such only outside the main text. Within it, a sidebar is a boxed remark.
	marginNames = strings.Fields("sidebar menu footer site-header site-footer masthead")
)

// content returns a page without its navigation, and a hash of the words that are
// left. A page that cannot be parsed stays whole.
func content(text []byte) (page []byte, words uint64) {
	page, words = mainText(text, false)
	if words == 0 { // What looked like a margin, such as a restaurant's "menu", is all there is.
		return mainText(text, true)
	}
	return page, words
}

func mainText(text []byte, withMargins bool) (page []byte, words uint64) {
	root, err := html.ParseWithOptions(bytes.NewReader(text), html.ParseOptionEnableScripting(false))
	if err != nil {
		return text, 0
	}
	var title, body, heading *html.Node
	var mains []*html.Node
	for n := range root.Descendants() {
		switch {
		case n.DataAtom == atom.Title && title == nil && n.Namespace == "":
			title = n
		case n.DataAtom == atom.Body && body == nil:
			body = n
		case isMain(n) && hasText(n) && (len(mains) == 0 || !isWithin(n, mains[len(mains)-1])):
			mains = append(mains, n)
		case n.DataAtom == atom.H1 && (heading == nil || len(mains) == 0 || isWithin(n, mains[len(mains)-1])):
			heading = n
		}
	}
	if len(mains) == 0 && body != nil {
		mains = append(mains, body)
	}
	out := bytes.NewBufferString(`<!doctype html><html><head><meta charset="utf-8">`)
	if title != nil {
		_ = html.Render(out, title) // A buffer takes all.
	}
	out.WriteString("</head><body>")
	// Many themes put the page's heading in a banner above the main text.
	if heading != nil && !slices.ContainsFunc(mains, func(main *html.Node) bool { return isWithin(heading, main) }) {
		dropNavigation(heading, true)
		_ = html.Render(out, heading)
	}
	for _, main := range mains {
		dropNavigation(main, withMargins || main != body)
		for n := range main.ChildNodes() {
			_ = html.Render(out, n)
		}
		words += hashWords(main)
	}
	out.WriteString("</body></html>\n")
	return out.Bytes(), words
}

func isMain(n *html.Node) bool {
	hidden := slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "hidden" })
	return !hidden && (n.DataAtom == atom.Main || attribute(n.Attr, "role") == "main")
}

func isWithin(n, outer *html.Node) bool { return slices.Contains(slices.Collect(n.Ancestors()), outer) }

func hasText(parent *html.Node) bool {
	for n := range parent.Descendants() {
		if n.Type == html.TextNode && strings.TrimSpace(n.Data) != "" {
			return true
		}
	}
	return false
}

// maxProse is the most text outside links that navigation has, in bytes.
const maxProse = 1000

// dropNavigation also drops what changes from one download to the next, such as
// scripts and hidden fields. It returns how much prose is left, and counts a page's
// heading as much, so that what wraps the text stays whatever it is called.
func dropNavigation(parent *html.Node, inText bool) (prose int) {
	for _, n := range slices.Collect(parent.ChildNodes()) {
		inner := dropNavigation(n, inText || n.DataAtom == atom.Article || n.DataAtom == atom.Section)
		if n.DataAtom == atom.H1 || n.DataAtom == atom.Article {
			inner += maxProse
		}
		switch {
		case slices.Contains(neverText, n.DataAtom), n.Type == html.CommentNode, inner < maxProse && isNavigation(n, inText):
			parent.RemoveChild(n)
		case n.Type == html.TextNode:
			prose += len(strings.TrimSpace(n.Data))
		case n.DataAtom != atom.A:
			prose += inner
		}
	}
	return prose
}

func isNavigation(n *html.Node, inText bool) bool {
	if slices.Contains(navigationRoles, attribute(n.Attr, "role")) || !inText && (n.DataAtom == atom.Header || n.DataAtom == atom.Footer || n.DataAtom == atom.Aside) {
		return true
	}
	names := attribute(n.Attr, "class")
	// An id is often made from a heading, and "Navigation" may well be one.
	if !inText && n.DataAtom == atom.Div && !slices.Contains(strings.Fields(names), "section") {
		names += " " + attribute(n.Attr, "id")
	}
	return slices.ContainsFunc(strings.Fields(strings.ToLower(names)), func(name string) bool {
		return slices.Contains(navigationNames, name) || !inText && slices.Contains(marginNames, name)
	})
}

// hashWords hashes the set of words below a node, without those that start with a digit.
func hashWords(parent *html.Node) (sum uint64) {
	seen := map[string]bool{}
	for n := range parent.Descendants() {
		if n.Type != html.TextNode {
			continue
		}
		for word := range strings.FieldsFuncSeq(n.Data, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			if (word[0] < '0' || word[0] > '9') && !seen[word] {
				seen[word] = true
				hash := fnv.New64a()
				_, _ = hash.Write([]byte(word))
				sum += hash.Sum64()
			}
		}
	}
	return sum
}
