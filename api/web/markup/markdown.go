package markup

import (
	"fmt"
	"html/template"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Dialect says how to read a Markdown text.
type Dialect struct {
	// Extracted text has headings, lists, tables and code blocks. All else in it is
	// the document's own words, and its line breaks count.
	Extracted bool
	// Colour says that code blocks are coloured.
	Colour bool
	// Link gives the URL of a link to a path, and Picture that of a picture there. They
	// return "" for one that cannot be shown.
	Link, Picture func(path string) string
}

var (
	writtenParser = sync.OnceValue(func() parser.Parser {
		return goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithParserOptions(parser.WithAutoHeadingID())).Parser()
	})
	extractedParser = sync.OnceValue(func() parser.Parser {
		return parser.NewParser(
			parser.WithBlockParsers(
				util.Prioritized(parser.NewListParser(), 300), util.Prioritized(parser.NewListItemParser(), 400),
				util.Prioritized(parser.NewATXHeadingParser(), 600), util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
				util.Prioritized(parser.NewBlockquoteParser(), 800), util.Prioritized(indentedParagraphs{parser.NewParagraphParser()}, 1000),
			),
			parser.WithParagraphTransformers(util.Prioritized(extension.NewTableParagraphTransformer(), 200)),
		)
	})
	frontMatter = regexp.MustCompile(`(?s)\A(?:---|\+\+\+)\r?\n(.*?\n)(?:---|\+\+\+)\r?\n`)
)

// indentedParagraphs takes the lines that Markdown would have for code.
type indentedParagraphs struct{ parser.BlockParser }

func (indentedParagraphs) CanAcceptIndentedLine() bool { return true }

// maxSigns is the most column bars or nested quotes on a line. Each of them costs a
// node on every line below it.
const maxSigns = 200

// FitsMarkdown reports whether a text's tree stays in proportion to its size.
func FitsMarkdown(t Text) bool {
	for line := range strings.Lines(t.Opening + t.Body) {
		if strings.Count(line, "|") > maxSigns || len(line)-len(strings.TrimLeft(line, ">-*+ \t")) > maxSigns {
			return false
		}
	}
	return true
}

// Markdown shows a text as its marks ask.
func Markdown(t Text, d Dialect) template.HTML {
	source, p := []byte(t.Opening+t.Body), writtenParser()
	var matter []int
	if d.Extracted {
		p = extractedParser()
	} else if t.FirstLine == 1 {
		matter = frontMatter.FindSubmatchIndex(source)
	}
	reader := text.NewReader(source)
	if matter != nil {
		reader.Advance(matter[1])
	}
	tree := p.Parse(reader)
	return render(t, func(w *writer) {
		if matter != nil {
			w.open("aside", matter[0], matter[1], "")
			w.text(matter[2], matter[3], asIs)
			w.WriteString("</aside>")
		}
		(&markdownWriter{w, d, source, time.Now().Add(colourTime)}).children(tree)
	})
}

type markdownWriter struct {
	*writer
	Dialect
	bytes    []byte
	deadline time.Time
}

func (w *markdownWriter) children(parent ast.Node) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if n.Type() == ast.TypeInline {
			w.inline(n)
		} else {
			w.block(n)
		}
	}
}

func (w *markdownWriter) wrap(tag, attributes string, n ast.Node) {
	w.WriteString("<" + tag + attributes + ">")
	w.children(n)
	w.WriteString("</" + tag + ">")
}

func (w *markdownWriter) block(node ast.Node) {
	switch n := node.(type) {
	case *ast.Heading:
		// The page's own title is its only heading of the first level.
		w.leaf(fmt.Sprint("h", min(n.Level+1, 6)), n, func() {
			if id, ok := n.AttributeString("id"); ok {
				fmt.Fprintf(w, `<span id="%s%s"></span>`, anchorPrefix, template.HTMLEscapeString(fmt.Sprintf("%s", id)))
			}
			w.children(n)
		})
	case *ast.Paragraph:
		w.leaf("p", n, func() { w.children(n) })
	case *ast.TextBlock:
		w.leaf("div", n, func() { w.children(n) })
	case *ast.FencedCodeBlock:
		w.leaf("pre", n, func() { w.codeLines(n.Lines(), string(n.Language(w.bytes))) })
	case *ast.CodeBlock:
		w.leaf("pre", n, func() { w.codeLines(n.Lines(), "") })
	case *ast.HTMLBlock:
		lines := *n.Lines()
		if n.HasClosure() {
			lines.Append(n.ClosureLine)
		}
		w.leaf("pre", n, func() { w.codeLines(&lines, "") })
	case *ast.ThematicBreak:
		w.WriteString("<hr>")
	case *ast.Blockquote:
		w.wrap("blockquote", "", n)
	case *ast.List:
		if n.IsOrdered() {
			w.wrap("ol", fmt.Sprintf(` start="%d"`, n.Start), n)
		} else {
			w.wrap("ul", "", n)
		}
	case *ast.ListItem:
		w.wrap("li", "", n)
	case *gfm.Table:
		w.WriteString(`<div class="sideways" tabindex="0">`)
		w.wrap("table", "", n)
		w.WriteString("</div>")
	case *gfm.TableHeader, *gfm.TableRow:
		w.leaf("tr", n, func() { w.children(n) })
	case *gfm.TableCell:
		tag := "td"
		if n.Parent().Kind() == gfm.KindTableHeader {
			tag = "th"
		}
		w.wrap(tag, ` dir="auto" class="`+n.Alignment.String()+`"`, n)
	default: // Such as what defines a link or a footnote.
		w.leaf("p", n, func() { w.codeLines(n.Lines(), "") })
	}
}

// leaf writes a block that has text, and so a line.
func (w *markdownWriter) leaf(tag string, n ast.Node, content func()) {
	from, to := len(w.source), 0
	extend := func(lines *text.Segments) {
		if lines.Len() > 0 {
			from, to = min(from, lines.At(0).Start), max(to, lines.At(lines.Len()-1).Stop)
		}
	}
	extend(n.Lines())
	for cell := n.FirstChild(); cell != nil && cell.Type() == ast.TypeBlock; cell = cell.NextSibling() {
		extend(cell.Lines())
	}
	attributes := ` dir="auto"`
	if tag == "tr" {
		attributes = ""
	}
	w.open(tag, min(from, to), to, attributes)
	content()
	w.WriteString("</" + tag + ">")
}

func (w *markdownWriter) codeLines(lines *text.Segments, language string) {
	if lines.Len() == 0 {
		return
	}
	start, end := lines.At(0).Start, lines.At(lines.Len()-1).Stop
	var tokens []token
	if w.Colour {
		tokens = colour(language, w.source[start:end], w.deadline)
	}
	for n := range lines.Len() {
		w.code(lines.At(n).Start, lines.At(n).Stop, start, tokens)
	}
}
