package pdf

import (
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"inseam/indexer/extract/markdown"
	"inseam/storage/blob"
)

// The links of a damaged outline may form a loop.
const (
	maxBookmarks = 20000
	maxLevel     = 8
)

// outline returns the document's bookmarks by the index of their page, without
// offsets yet.
func (d *document) outline() map[int][]blob.Bookmark {
	type entry struct {
		page int
		blob.Bookmark
	}
	pages, seen, visits := map[int][]blob.Bookmark{}, map[entry]bool{}, 0
	var walk func(parent *references.FPDF_BOOKMARK, level int)
	walk = func(parent *references.FPDF_BOOKMARK, level int) {
		first, err := d.FPDFBookmark_GetFirstChild(&requests.FPDFBookmark_GetFirstChild{Document: d.at.Document, Bookmark: parent})
		if err != nil {
			return
		}
		for at := first.Bookmark; at != nil && visits < maxBookmarks; {
			visits++
			name, page := d.bookmark(*at)
			if e := (entry{page, blob.Bookmark{Level: level, Name: name}}); name != "" && !seen[e] {
				seen[e] = true
				pages[page] = append(pages[page], e.Bookmark)
			}
			if level < maxLevel {
				walk(at, level+1)
			}
			next, err := d.FPDFBookmark_GetNextSibling(&requests.FPDFBookmark_GetNextSibling{Document: d.at.Document, Bookmark: *at})
			if err != nil {
				return
			}
			at = next.Bookmark
		}
	}
	walk(nil, 1)
	return pages
}

// bookmark returns a bookmark's name and the index of its page. One that leads
// to no page of this document has no name.
func (d *document) bookmark(b references.FPDF_BOOKMARK) (name string, page int) {
	title, err := d.FPDFBookmark_GetTitle(&requests.FPDFBookmark_GetTitle{Bookmark: b})
	if err != nil {
		return "", 0
	}
	target, err := d.FPDFBookmark_GetDest(&requests.FPDFBookmark_GetDest{Document: d.at.Document, Bookmark: b})
	if err != nil || target.Dest == nil {
		return "", 0
	}
	index, err := d.FPDFDest_GetDestPageIndex(&requests.FPDFDest_GetDestPageIndex{Document: d.at.Document, Dest: *target.Dest})
	if err != nil {
		return "", 0
	}
	return markdown.Title(title.Title), index.Index
}

// place gives the bookmarks of a page the offsets of their headings in its
// text, which starts at offset start. A bookmark whose heading is not found
// stands where the one before it does.
func place(bookmarks []blob.Bookmark, page string, start int) []blob.Bookmark {
	if len(bookmarks) == 0 {
		return nil
	}
	var lines []heading
	for line := range strings.Lines(page) {
		lines, start = append(lines, heading{start, lettersOf(line)}), start+len(line)
	}
	lines = append(lines, heading{offset: start}) // for a blank page
	at := 0
	for i, b := range bookmarks {
		at += findHeading(lines[at:], lettersOf(b.Name), at == 0)
		bookmarks[i].Offset = lines[at].offset
	}
	return bookmarks
}

// heading is a line that may be one.
type heading struct {
	offset  int
	letters string
}

// findHeading returns the line that is most like a heading of this name, or 0.
func findHeading(lines []heading, name string, topOfPage bool) int {
	best, bestScore := 0, 0
	for i, line := range lines {
		score := 0
		switch letters := line.letters; {
		case letters == "" || name == "":
		case letters == name:
			score = 4
		case strings.HasPrefix(name, letters) && len(letters) > 15: // it goes on in the next line
			score = 3
		case strings.HasPrefix(letters, name), strings.HasSuffix(letters, name) && len(letters) < len(name)+10:
			score = 2
		}
		if score > 0 && i == 0 && topOfPage {
			score = 1 // a running header may repeat the heading
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

// lettersOf leaves out the numbers, spaces and case in which a heading and its
// bookmark differ.
func lettersOf(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
