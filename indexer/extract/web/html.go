// Package web reads HTML pages, and EPUB books, whose chapters are such pages.
package web

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"inseam/indexer/extract/charset"
	"inseam/indexer/extract/markdown"
)

// emptyRawTag matches XHTML's <script/>, which HTML leaves open to the end.
var emptyRawTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<(?:script|style|title|textarea|iframe)(?:\s[^<>]*)?/>`)
})

// WithoutEmptyRawTags makes XHTML fit for a parser of HTML.
func WithoutEmptyRawTags(text []byte) []byte { return emptyRawTag().ReplaceAll(text, nil) }

// ReadPage writes the text that a page shows. Links give their words, and
// pictures their alternative text.
func ReadPage(w *markdown.Writer, data []byte) error {
	(&page{w: w}).read(data)
	return nil
}

// ReadMailBody is ReadPage for a mail, whose quotations it marks as plain mail does.
func ReadMailBody(w *markdown.Writer, data []byte) { (&page{w: w, marksQuotes: true}).read(data) }

func (p *page) read(data []byte) {
	text, _ := charset.Decode(data, "")
	text = WithoutEmptyRawTags(text)
	root, err := html.ParseWithOptions(bytes.NewReader(text), html.ParseOptionEnableScripting(false))
	if err != nil {
		// The parser gives up on deep nesting, which unclosed tags add up to.
		root = flatten(text)
	}
	p.children(root)
	p.flush()
}

// flatten returns a page's tags and text side by side, without nesting.
func flatten(text []byte) *html.Node {
	root := new(html.Node)
	for tokens, parent := html.NewTokenizer(bytes.NewReader(text)), root; tokens.Next() != html.ErrorToken; {
		switch token := tokens.Token(); token.Type {
		case html.TextToken:
			parent.AppendChild(&html.Node{Type: html.TextNode, Data: token.Data})
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			parent = root
			root.AppendChild(&html.Node{Type: html.ElementNode, DataAtom: token.DataAtom})
			if a := token.DataAtom; token.Type == html.StartTagToken && (a == atom.Script || a == atom.Style || a == atom.Title) {
				parent = root.LastChild
			}
		default:
		}
	}
	return root
}

type page struct {
	w     *markdown.Writer
	line  []byte        // the paragraph so far
	role  markdown.Role // the paragraph's
	depth int           // of lists
	// marksQuotes is off within a quotation, so that each line is marked once.
	marksQuotes bool
}

func (p *page) flush() {
	if len(bytes.TrimSpace(p.line)) > 0 {
		p.w.Write(p.role, string(p.line))
		p.role.Marker = ""
	}
	p.line = p.line[:0]
}

func (p *page) text(text string) {
	for _, c := range []byte(text) {
		if c != ' ' && c != '\n' && c != '\t' && c != '\r' && c != '\f' {
			p.line = append(p.line, c)
		} else if n := len(p.line); n > 0 && p.line[n-1] != ' ' && p.line[n-1] != '\n' {
			p.line = append(p.line, ' ')
		}
	}
}

func (p *page) children(parent *html.Node) {
	for n := range parent.ChildNodes() {
		p.node(n)
	}
}

func (p *page) node(n *html.Node) {
	if n.Type == html.TextNode {
		p.text(n.Data)
	}
	if n.Type != html.ElementNode {
		return
	}
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Template, atom.Iframe, atom.Noembed, atom.Noframes, atom.Rt, atom.Rp, atom.Annotation, atom.AnnotationXml:
	case atom.Title:
		if n.Namespace == "" {
			p.w.SetTitle(verbatim(n))
		}
	case atom.Meta:
		if strings.EqualFold(attr(n, "name"), "author") {
			p.w.AddAuthor(attr(n, "content"))
		}
	case atom.Blockquote:
		p.quotation(n)
	case atom.Br:
		p.line = append(p.line, '\n')
	case atom.Img:
		p.text(" " + attr(n, "alt") + " ")
	case atom.Sup:
		if n.FirstChild != nil {
			p.text(markdown.Raise(string(p.line[max(len(p.line)-1, 0):]), n.FirstChild.Data))
		}
		p.children(n)
	case atom.Button, atom.Option, atom.Label, atom.Textarea, atom.Svg:
		p.text(" ")
		p.children(n)
		p.text(" ")
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		p.flush()
		p.w.Heading(int(n.DataAtom.String()[1]-'0'), p.capture(n))
	case atom.Pre:
		p.flush()
		p.w.Code("", verbatim(n))
	case atom.Ul, atom.Ol, atom.Menu:
		p.list(n)
	case atom.Table:
		p.table(n)
	case atom.P, atom.Div, atom.Li, atom.Dt, atom.Dd, atom.Dl, atom.Tr, atom.Td, atom.Th, atom.Caption, atom.Hr,
		atom.Section, atom.Article, atom.Aside, atom.Header, atom.Footer, atom.Nav, atom.Main, atom.Address,
		atom.Figure, atom.Figcaption, atom.Details, atom.Summary, atom.Form, atom.Fieldset, atom.Legend, atom.Center:
		p.block(n)
	default:
		// Office hides its settings in <xml>, and filings theirs in <ix:header>.
		if n.Data != "xml" && n.Data != "ix:header" && n.Data != "metadata" {
			p.children(n)
		}
	}
}

func (p *page) block(n *html.Node) {
	p.flush()
	p.children(n)
	p.flush()
}

func (p *page) capture(n *html.Node) string {
	return p.w.Capture(func() { p.block(n) })
}

func (p *page) list(n *html.Node) {
	p.flush()
	outer, number := p.role, count(n, "start", 1)
	p.depth++
	for item := range n.ChildNodes() {
		p.role = markdown.Role{Item: true, Depth: p.depth - 1}
		if n.DataAtom == atom.Ol && item.DataAtom == atom.Li {
			number = count(item, "value", number)
			p.role.Marker = markdown.Numeral((attr(n, "type") + "1")[0], number) + "."
			number++
		}
		p.node(item)
	}
	p.flush()
	p.depth--
	p.role = outer
}

// verbatim returns the text inside n with its spaces and line breaks.
func verbatim(n *html.Node) string {
	var text strings.Builder
	for d := range n.Descendants() {
		switch parent := d.Parent.DataAtom; {
		case d.Type == html.TextNode && parent != atom.Script && parent != atom.Style:
			text.WriteString(d.Data)
		case d.DataAtom == atom.Br, d.DataAtom == atom.Div && d.PrevSibling != nil:
			text.WriteByte('\n')
		}
	}
	return text.String()
}

func (p *page) quotation(n *html.Node) {
	if !p.marksQuotes {
		p.block(n)
		return
	}
	p.flush()
	p.marksQuotes = false
	p.w.Quote(func() { p.block(n) })
	p.marksQuotes = true
}

func attr(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func count(n *html.Node, name string, otherwise int) int {
	if value := attr(n, name); value != "" {
		if number, err := strconv.Atoi(value); err == nil {
			return number
		}
	}
	return otherwise
}
