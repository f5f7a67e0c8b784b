package web

import (
	"html/template"
	"regexp"
	"strconv"
	"strings"

	"inseam/api/ops"
	"inseam/api/web/markup"
	"inseam/indexer/outline"
)

// passagesShown is the most places that a result shows of one document.
const passagesShown = 3

type shownHit struct {
	ops.Hit
	Link    string
	Offline bool
	Labels  []label
	// Places are its passages, the best first.
	Places []shownPassage
}

type shownPassage struct {
	ops.Passage
	Marked template.HTML
	// ByLine says that it is code or the rows of a table.
	ByLine bool
	// Link opens the text there, and Picture, if not empty, the page as it is printed.
	Link, Picture string
}

// showHit links to pages on which words are marked.
func showHit(hit ops.Hit, words string, offline bool) shownHit {
	shown := shownHit{Hit: hit, Link: ops.DocumentLink(hit.Address), Offline: offline}
	if hit.Snippet == "" {
		return shown
	}
	for _, p := range hit.AllPassages()[:min(1+len(hit.Passages), passagesShown)] {
		place, at := shownPassage{Passage: p, ByLine: !outline.SyntaxOf(hit.Meta.Mime).Prose() || p.Header != ""}, p.Offset
		place.Marked = markup.Snippet(p.Snippet, p.Marks, signsOf(hit.Meta.Mime))
		if len(p.Marks) > 0 {
			at += p.Marks[0].Start
		}
		place.Link = link(documentPath, "address", hit.Address, "at", strconv.Itoa(at), "q", words) + "#hit"
		if p.Page > 0 && !offline && ops.CanDraw(hit.Meta.Mime, hit.Meta.Size) {
			place.Picture = pdfPageLink(pdfPagePath, hit.Address, "", p.Page)
		}
		shown.Places = append(shown.Places, place)
	}
	if words != "" {
		shown.Link = shown.Places[0].Link
	}
	return shown
}

// Where names a passage's section, sheet or slide, and its page.
func (p shownPassage) Where() string {
	where, page := strings.ReplaceAll(p.Section, outline.Separator, " › "), "Page "+strconv.Itoa(p.Page)
	if p.Page == 0 || where == page {
		return where
	}
	return strings.TrimSuffix(page+" · "+where, " · ")
}

var (
	// Extracted text has Markdown's headings.
	headingSigns  = regexp.MustCompile(`(?m)^#{1,6} `)
	markdownSigns = regexp.MustCompile("(?m)^#{1,6} |^```.*|\\*\\*|`|!?\\[([^\\]\\n]*)\\]\\([^)\\s]*\\)")
)

// signsOf matches what a snippet leaves out of a text of some media type, and is nil for nothing.
func signsOf(mime string) *regexp.Regexp {
	switch syntax := outline.SyntaxOf(mime); {
	case isMarkdownFile(mime):
		return markdownSigns
	case syntax == outline.Markdown || syntax == outline.Mail:
		return headingSigns
	}
	return nil
}

func isMarkdownFile(mime string) bool { return strings.HasPrefix(mime, "text/markdown") }
