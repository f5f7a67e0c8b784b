package passage

import (
	"encoding/binary"
	"slices"
	"sort"

	"inseam/indexer/outline"
)

// Layout is a document's passages and outline, packed for an index to keep. With
// it a search places a passage without reading the rest of the text.
//
// It is the syntax with encodedFlag, then four lists of rows of 32-bit numbers, each after its
// number of rows as a varint, and then the sections' titles.
type Layout []byte

// The lists of a layout, with the numbers in their rows.
const (
	passageList     = iota // end
	sectionList            // end, start, parent + 1, end of the title
	tableList              // end, start, end of the header
	boilerplateList        // end, start
	titleList
)

var rowWidths = [titleList]int{1, 4, 3, 2}

// NewLayout packs the passages and outline of a text.
func NewLayout(passages []outline.Span, o *outline.Outline) Layout {
	var lists [titleList][]int
	for _, p := range passages {
		lists[passageList] = append(lists[passageList], p.End)
	}
	var titles []byte
	numbers := make([]int, len(o.Sections)+1) // the row of each section, both plus one
	for n, s := range o.Sections {
		// Source code has many definitions. Those within one passage are found again in its text.
		next, _ := slices.BinarySearch(lists[passageList], s.Start+1)
		if o.OnlyPages || o.Syntax == outline.Code && (next == len(passages) || s.End <= passages[next].End) {
			continue
		}
		titles = append(titles, s.Title...)
		lists[sectionList] = append(lists[sectionList], s.End, s.Start, numbers[s.Parent+1], len(titles))
		numbers[n+1] = len(lists[sectionList]) / rowWidths[sectionList]
	}
	for _, t := range o.Tables {
		lists[tableList] = append(lists[tableList], t.End, t.Start, t.HeaderEnd)
	}
	for _, b := range o.Boilerplate {
		lists[boilerplateList] = append(lists[boilerplateList], b.End, b.Start)
	}
	l := Layout{byte(o.Syntax)}
	for n, list := range lists {
		l = binary.AppendUvarint(l, uint64(len(list)/rowWidths[n]))
		for _, number := range list {
			l = binary.LittleEndian.AppendUint32(l, uint32(number))
		}
	}
	return append(l, titles...)
}

// list is one of a layout's lists.
type list struct {
	data  []byte
	width int
}

func (l Layout) list(n int) list {
	rest := l[1:]
	for i, width := range rowWidths {
		rows, size := binary.Uvarint(rest)
		end := size + 4*width*int(rows)
		if i == n {
			return list{rest[size:end], width}
		}
		rest = rest[end:]
	}
	return list{data: rest}
}

func (l list) rows() int { return len(l.data) / (4 * l.width) }

func (l list) get(row, column int) int {
	return int(binary.LittleEndian.Uint32(l.data[4*(row*l.width+column):]))
}

// after returns the first row whose number in a column is greater than offset.
func (l list) after(column, offset int) int {
	return sort.Search(l.rows(), func(row int) bool { return l.get(row, column) > offset })
}

// Syntax returns that of the text.
func (l Layout) Syntax() outline.Syntax { return outline.Syntax(l[0] &^ encodedFlag) }

const encodedFlag = 0x80

// SetEncoded notes that the text may have words or phrases that only an analysis.Decoder shows.
func (l Layout) SetEncoded() { l[0] |= encodedFlag }

// Encoded reports whether SetEncoded was called.
func (l Layout) Encoded() bool { return l[0]&encodedFlag != 0 }

// Count returns the number of passages.
func (l Layout) Count() int { return l.list(passageList).rows() }

// Passage returns passage n.
func (l Layout) Passage(n int) (p outline.Span) {
	ends := l.list(passageList)
	if n > 0 {
		p.Start = ends.get(n-1, 0)
	}
	p.End = ends.get(n, 0)
	return p
}

// At returns the number of the passage that holds offset, or of the last.
func (l Layout) At(offset int) int { return min(l.list(passageList).after(0, offset), l.Count()-1) }

// Headings returns the titles of the sections around an offset, outermost first.
// It takes the text of the passage there, and where that starts.
func (l Layout) Headings(offset int, mime string, text []byte, start int) (titles []string) {
	if l.Syntax() == outline.Code {
		titles = outline.Enclosing(mime, text, offset-start)
	}
	found := len(titles)
	sections, names := l.list(sectionList), l.list(titleList).data
	for n := sections.after(1, offset) - 1; n >= 0; n = sections.get(n, 2) - 1 {
		if sections.get(n, 0) <= offset || found > 0 && sections.get(n, 1) >= start {
			continue
		}
		from := 0
		if n > 0 {
			from = sections.get(n-1, 3)
		}
		titles = append(titles, string(names[from:sections.get(n, 3)]))
	}
	slices.Reverse(titles)
	return titles
}

// LastSection returns the last section that starts at an offset or before it, if one does.
func (l Layout) LastSection(offset int) (s outline.Span, found bool) {
	sections := l.list(sectionList)
	n := sections.after(1, offset) - 1
	if n < 0 {
		return s, false
	}
	return outline.Span{Start: sections.get(n, 1), End: sections.get(n, 0)}, true
}

// Table returns the table that holds offset, if one does.
func (l Layout) Table(offset int) (t outline.Table, found bool) {
	tables := l.list(tableList)
	n := tables.after(0, offset)
	if n == tables.rows() || tables.get(n, 1) > offset {
		return t, false
	}
	return outline.Table{Span: outline.Span{Start: tables.get(n, 1), End: tables.get(n, 0)}, HeaderEnd: tables.get(n, 2)}, true
}

// IsBoilerplate reports whether the text at offset only repeats other text.
func (l Layout) IsBoilerplate(offset int) bool {
	spans := l.list(boilerplateList)
	n := spans.after(0, offset)
	return n < spans.rows() && spans.get(n, 1) <= offset
}
