package ooxml

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"inseam/indexer/extract/extracttest"
	"inseam/indexer/extract/markdown"
)

// links returns a list of relationships, each with its kind as id and file name.
func links(kinds ...string) string {
	var list strings.Builder
	for _, kind := range kinds {
		fmt.Fprintf(&list, `<Relationship Id="%s" Type="x/%s" Target="%s.xml"/>`, kind, strings.TrimRight(kind, "0123456789"), kind)
	}
	return "<Relationships>" + list.String() + "</Relationships>"
}

func para(properties, text string) string {
	return "<w:p><w:pPr>" + properties + "</w:pPr><w:r><w:t>" + text + "</w:t></w:r></w:p>"
}

func item(list, depth int, text string) string {
	return para(fmt.Sprintf(`<w:numPr><w:ilvl w:val="%d"/><w:numId w:val="%d"/></w:numPr>`, depth, list), text)
}

var (
	box  = "<w:txbxContent>" + para("", "Boxed") + "</w:txbxContent>"
	body = "<w:document><w:body>" + para(`<w:pStyle w:val="Kop"/>`, "Terms") +
		item(1, 0, "Scope") + item(1, 1, "Goods") + item(1, 1, "Services") + item(1, 0, "Price") + item(2, 0, "Annex") +
		`<w:p><w:r><w:t>Pay 10</w:t></w:r><w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>3</w:t></w:r>
		<w:del><w:r><w:delText>never</w:delText><w:br/></w:r></w:del><w:ins><w:r><w:t> now</w:t></w:r></w:ins>
		<w:r><w:instrText>PAGE</w:instrText><w:footnoteReference w:id="7"/></w:r>
		<w:r><mc:AlternateContent><mc:Choice>` + box + `</mc:Choice><mc:Fallback>` + box + `</mc:Fallback></mc:AlternateContent></w:r></w:p>
		<w:tbl><w:tr><w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr>` + para("", "a|b") + `</w:tc><w:tc>` + para("", "c") + `</w:tc></w:tr>
		<w:tr><w:tc/><w:tc>` + para("", "d") + para("", "e") + `</w:tc></w:tr></w:tbl></w:body></w:document>`
	definitions = `<w:x><w:style w:styleId="Kop"><w:basedOn w:val="K2"/></w:style><w:style w:styleId="K2"><w:name w:val="heading 2"/></w:style>
		<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="1"/><w:lvlText w:val="%1."/></w:lvl>
		<w:lvl w:ilvl="1"><w:start w:val="1"/><w:numFmt w:val="lowerRoman"/><w:lvlText w:val="%1(%2)"/></w:lvl></w:abstractNum>
		<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>
		<w:num w:numId="2"><w:abstractNumId w:val="0"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride></w:num>
		<w:footnote w:id="0">` + para("", "separator") + `</w:footnote><w:footnote w:id="7">` + para("", "In euros.") + `</w:footnote></w:x>`
)

func docx(body, definitions string) []byte {
	header := "<w:hdr>" + para("", "Draft") + "</w:hdr>"
	return extracttest.Zip("word/document.xml", body, "word/_rels/document.xml.rels", links("styles", "numbering", "footnotes", "header1", "header2"),
		"word/styles.xml", definitions, "word/numbering.xml", definitions, "word/footnotes.xml", definitions,
		"word/header1.xml", header, "word/header2.xml", header, "docProps/core.xml", "<p><dc:title>Untitled</dc:title></p>")
}

func readDocument(w *markdown.Writer, data []byte) error {
	return ReadDocument(w, data, func(_, _ string, data []byte) string { return string(data) })
}

func TestDocumentKeepsItsStructureAndSaysEachThingOnce(t *testing.T) {
	label := extracttest.Expect(t, readDocument, docx(body, definitions), `
## Terms

1. Scope
  1(i) Goods
  1(ii) Services
2. Price
9. Annex

Boxed

Pay 10^3 now[^1]

| a\|b | | c |
| --- | --- | --- |
| | d e |

[^1]: In euros.

Draft`)
	if label.Title != "" { // a placeholder, and a heading below the top level
		t.Errorf("title %q", label.Title)
	}
}

func TestDocumentThatIsCutOffFails(t *testing.T) {
	if err := readDocument(new(markdown.Writer), docx(body[:len(body)/2], definitions)); err == nil {
		t.Error("half a document passed for a whole one")
	}
}

const (
	sheet = `<worksheet><sheetData><row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" t="inlineStr"><is><t>a_x000D_b</t></is></c></row>
		<row><c s="1"><v>45366</v></c><c s="2"><v>0.256</v></c></row><row><c s="3"><v>-1234.5</v></c><c><v>0.30000000000000004</v></c></row>
		<row><c t="b"><v>1</v></c><c><f>SUM(A1:A2)</f></c></row><row r="1048576"><c r="XFD1048576" t="e"><v>#N/A</v></c></row></sheetData></worksheet>`
	sheetStyles = `<x><numFmts><numFmt numFmtId="164" formatCode="#,##0.00 &quot;€&quot;"/></numFmts>
		<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="10"/><xf numFmtId="164"/></cellXfs>
		<si><r><t>東</t></r><r><t>京</t></r><rPh><t>トウキョウ</t></rPh></si></x>`
)

func xlsx(sheet, styles string) []byte {
	return extracttest.Zip("xl/workbook.xml", `<workbook><sheet name="Empty"/><sheet name="Costs" r:id="worksheet"/></workbook>`,
		"xl/_rels/workbook.xml.rels", links("styles", "sharedStrings", "worksheet"),
		"xl/worksheet.xml", sheet, "xl/styles.xml", styles, "xl/sharedStrings.xml", styles)
}

func TestWorkbookShowsValuesAsItsCellsDo(t *testing.T) {
	label := extracttest.Expect(t, ReadWorkbook, xlsx(sheet, sheetStyles), `
## Costs

| 東京 | a b | |
| --- | --- | --- |
| 2024-03-15 | 25.60% |
| -1,234.50 € | 0.3 |
| TRUE | =SUM(A1:A2) |
| | | #N/A |`)
	if at := label.SectionAt(20); at.Page != 2 || at.Name != "Costs" {
		t.Errorf("section %+v", at)
	}
}

const (
	slide = `<p:sld><p:sp><p:ph type="title"/><p:txBody><a:p><a:t>Plan</a:t></a:p></p:txBody></p:sp>
		<p:sp><p:ph idx="1"/><p:txBody><a:p><a:t>Hire</a:t></a:p><a:p><a:pPr lvl="1"><a:buAutoNum type="alphaLcParenR"/></a:pPr><a:t>Soon</a:t></a:p></p:txBody></p:sp>
		<p:sp><p:ph type="sldNum"/><p:txBody><a:p><a:t>2</a:t></a:p></p:txBody></p:sp><c:chart r:id="chart"/></p:sld>`
	chart = `<c:x><c:ser><c:tx><c:v>Share</c:v></c:tx><c:cat><c:pt idx="0"><c:v>North</c:v></c:pt></c:cat>
		<c:val><c:formatCode>0%</c:formatCode><c:pt idx="0"><c:v>0.4</c:v></c:pt></c:val></c:ser></c:x>`
)

func pptx(slide, chart string) []byte {
	return extracttest.Zip("ppt/presentation.xml", `<p><p:sldIdLst><p:sldId id="1" r:id="slide2"/><p:sldId id="2" r:id="slide1"/></p:sldIdLst></p>`,
		"ppt/_rels/presentation.xml.rels", links("slide1", "slide2"), "ppt/slide2.xml", "<p:sld><p:pic/></p:sld>",
		"ppt/slide1.xml", slide, "ppt/_rels/slide1.xml.rels", links("notesSlide", "chart"), "ppt/chart.xml", chart,
		"ppt/notesSlide.xml", `<n><p:sp><p:ph type="body"/><p:txBody><a:p><a:t>Smile.</a:t></a:p></p:txBody></p:sp></n>`)
}

func TestSlidesComeInShowOrderWithChartsAndNotes(t *testing.T) {
	extracttest.Expect(t, ReadSlides, pptx(slide, chart), `
## Slide 2

### Plan

- Hire
  a) Soon

| | Share |
| --- | --- |
| North | 40% |

Notes: Smile.`)
}

func TestWhatSlidesShowFromTheirMasterIsReadOnce(t *testing.T) {
	shape := func(placeholder, text string) string {
		return "<p:sp>" + placeholder + "<p:txBody><a:p><a:t>" + text + "</a:t></a:p></p:txBody></p:sp>"
	}
	extracttest.Expect(t, ReadSlides, extracttest.Zip(
		"ppt/presentation.xml", `<p><p:sldIdLst><p:sldId r:id="slide1"/><p:sldId r:id="slide2"/><p:sldId r:id="slide2"/></p:sldIdLst></p>`,
		"ppt/_rels/presentation.xml.rels", links("slide1", "slide2"),
		"ppt/slide1.xml", `<s showMasterSp="0">`+shape("", "Cover")+"</s>", "ppt/_rels/slide1.xml.rels", links("slideLayout"),
		"ppt/slide2.xml", "<s>"+shape("", "Body")+"</s>", "ppt/_rels/slide2.xml.rels", links("slideLayout"),
		"ppt/slideLayout.xml", "<l>"+shape(`<p:ph type="title"/>`, "Click to edit")+shape(`<p:ph type="ftr"/>`, "Board only")+"</l>",
		"ppt/_rels/slideLayout.xml.rels", links("slideMaster"), "ppt/slideMaster.xml", "<m>"+shape("", "Acme Ltd")+"</m>",
	), "## Slide 1\n\nCover\n\n## Slide 2\n\nBody\n\nBoard only\n\nAcme Ltd\n\n## Slide 3\n\nBody")
}

func FuzzParts(f *testing.F) {
	for seed := range slices.Chunk([]string{body, definitions, sheet, sheetStyles, slide, chart}, 2) {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, main, other string) {
		extracttest.Survive(t, readDocument, docx(main, other))
		extracttest.Survive(t, ReadWorkbook, xlsx(main, other))
		extracttest.Survive(t, ReadSlides, pptx(main, other))
	})
}
