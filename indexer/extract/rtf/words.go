package rtf

import (
	"cmp"
	"strconv"

	"inseam/indexer/extract/markdown"
)

// destination handles the words that say what a group is.
func (r *reader) destination(word string) bool {
	switch outer := r.story; word {
	case "fonttbl", "stylesheet", "info":
		r.inStyles = word == "stylesheet"
		r.aside(func(string) {})
	case "upr": // a text in two spellings, of which \ud holds the better
		r.aside(func(string) {})
		r.spelt = outer
	case "ud":
		r.story, r.spelt, r.owner = cmp.Or(r.spelt, outer), nil, false
	case "title":
		if r.spelt == nil {
			r.aside(r.body.w.SetTitle)
		}
	case "author":
		if r.spelt == nil {
			r.aside(r.body.w.AddAuthor)
		}
	case "listtext", "pntext":
		r.aside(func(marker string) {
			if outer == &r.body.story && !r.inTable {
				r.body.setMarker(marker)
			}
		})
	case "footnote", "annotation":
		r.aside(func(note string) {
			r.notes = append(r.notes, note)
			outer.add(markdown.Ref(strconv.Itoa(len(r.notes))))
		})
	case "header", "headerl", "headerr", "headerf", "footer", "footerl", "footerr", "footerf":
		r.aside(func(margin string) { r.margins = append(r.margins, margin) })
	case "shptxt":
		r.aside(func(box string) { outer.add("\n" + box + "\n") })
	case "shpinst", "nesttableprops":
	case "colortbl", "pict", "objdata", "fldinst", "shprslt", "nonshppict", "nonesttables", "sp", "xe", "tc", "pn",
		"listtable", "listoverridetable", "revtbl", "ftnsep", "ftnsepc", "aftnsep", "aftnsepc":
		r.skipped = true
	default:
		return false
	}
	return true
}

// fontPages gives the code page of each \fcharset.
var fontPages = map[int]int{
	77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258,
	177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250, 254: 437, 255: 850,
}

// property handles the words that change how the text after them is read.
func (r *reader) property(t token) bool {
	switch t.word {
	case "ansicpg":
		r.page = t.number
	case "mac":
		r.page = 10000
	case "pc":
		r.page = 437
	case "pca":
		r.page = 850
	case "deff":
		r.font, r.font0 = t.number, t.number
	case "f":
		r.font = t.number
	case "fcharset":
		r.pages[r.font] = fontPages[t.number]
	case "cpg":
		r.pages[r.font] = t.number
	case "uc":
		r.fallback = max(t.number, 0)
	case "plain":
		r.font, r.deleted = r.font0, false
	case "deleted":
		r.deleted = t.number != 0
	case "pard":
		r.style, r.heading, r.depth, r.inTable = 0, 0, 0, false
	case "s":
		r.style = t.number
	case "outlinelevel":
		r.heading = (t.number + 1) % 10
	case "ilvl":
		r.depth = t.number
	case "intbl":
		r.inTable = true
	default:
		return false
	}
	return true
}

var characters = map[string]string{
	"tab": "\t", "line": "\n", "page": "\n", "nestcell": " ", "nestrow": "\n", "~": " ", "_": "-",
	"emdash": "—", "endash": "–", "emspace": " ", "enspace": " ", "qmspace": " ", "bullet": "•",
	"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "zwj": "\u200d", "zwnj": "\u200c",
}

// character handles the words that stand for text or end a piece of it.
func (r *reader) character(t token) bool {
	inBody := r.story == &r.body.story
	switch word := t.word; {
	case word == "u":
		if r.toSkip = r.fallback; !r.deleted {
			r.story.addUnit(rune(uint16(t.number)))
		}
	case (word == "par" || word == "sect") && inBody && !r.inTable:
		r.endParagraph()
	case word == "cell" && inBody:
		r.body.endCell()
	case word == "row" && inBody:
		r.body.endRow()
	case word == "par", word == "cell", word == "row":
		r.story.add("\n")
	case characters[word] != "":
		if !r.deleted {
			r.story.add(characters[word])
		}
	default:
		return false
	}
	return true
}

func (r *reader) endParagraph() {
	r.body.endParagraph(cmp.Or(r.heading, r.headings[r.style]), r.depth)
}
