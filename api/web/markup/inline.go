package markup

import (
	"html/template"
	"net/url"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/util"
)

const (
	// anchorPrefix keeps a document's headings from taking the ids of the page.
	anchorPrefix = "heading-"
	maxLink      = 2048
)

func (w *markdownWriter) inline(node ast.Node) {
	switch n := node.(type) {
	case *ast.Text:
		w.words(n)
	case *ast.String:
		w.escaped(string(n.Value))
	case *ast.RawHTML:
		for i := range n.Segments.Len() {
			w.text(n.Segments.At(i).Start, n.Segments.At(i).Stop, asIs)
		}
	case *ast.CodeSpan:
		w.wrap("code", "", n)
	case *ast.Emphasis:
		w.wrap([]string{"em", "strong"}[min(n.Level, 2)-1], "", n)
	case *gfm.Strikethrough:
		w.wrap("s", "", n)
	case *gfm.TaskCheckBox:
		w.WriteString(map[bool]string{false: "☐ ", true: "☑ "}[n.IsChecked])
	case *ast.Link:
		w.link(unescape(string(n.Destination)), func() { w.children(n) })
	case *ast.AutoLink:
		destination := string(n.URL(w.bytes))
		if n.AutoLinkType == ast.AutoLinkEmail {
			destination = "mailto:" + destination
		}
		w.link(destination, func() { w.escaped(string(n.Label(w.bytes))) })
	case *ast.Image:
		w.picture(n)
	}
}

func (w *markdownWriter) words(n *ast.Text) {
	plain := unescape
	switch {
	case w.Extracted && n.Parent().Kind() == gfm.KindTableCell:
		plain = func(text string) string { return strings.ReplaceAll(text, `\|`, "|") }
	case w.Extracted || n.IsRaw():
		plain = asIs
	}
	w.text(n.Segment.Start, n.Segment.Stop, plain)
	switch {
	case n.HardLineBreak(), n.SoftLineBreak() && w.Extracted:
		w.WriteString("<br>")
	case n.SoftLineBreak():
		w.WriteString("\n")
	}
}

func unescape(text string) string {
	return string(util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations([]byte(text)))))
}

// link writes the label alone where the destination is of a kind that could run something.
func (w *markdownWriter) link(destination string, label func()) {
	href, attributes := "", ""
	switch u, err := url.Parse(destination); {
	case err != nil || len(destination) > maxLink:
	case u.Scheme == "http", u.Scheme == "https", u.Scheme == "mailto":
		href, attributes = u.String(), ` rel="noreferrer"`
	case isPath(u):
		if href = w.Link(u.Path); href != "" && u.Fragment != "" {
			href += "#" + anchorPrefix + u.EscapedFragment()
		}
	case u.Scheme == "" && u.Host == "":
		href = "#" + anchorPrefix + u.EscapedFragment()
	}
	if href == "" {
		label()
		return
	}
	w.WriteString(`<a href="` + template.HTMLEscapeString(href) + `"` + attributes + ">")
	label()
	w.WriteString("</a>")
}

func isPath(u *url.URL) bool { return u.Scheme == "" && u.Host == "" && u.Path != "" }

// picture gives one on another site as a link, so that opening a document tells nobody.
func (w *markdownWriter) picture(n *ast.Image) {
	destination, source := unescape(string(n.Destination)), ""
	if u, err := url.Parse(destination); err == nil && isPath(u) && len(destination) <= maxLink {
		source = w.Picture(u.Path)
	}
	switch label := func() { w.WriteString("Picture: "); w.children(n) }; {
	case source != "":
		w.WriteString(`<span class="figure"><img src="` + template.HTMLEscapeString(source) + `" alt="" loading="lazy"><small>`)
		w.children(n)
		w.WriteString("</small></span>")
	case n.Parent().Kind() == ast.KindLink:
		label()
	default:
		w.link(destination, label)
	}
}
