package odf

import (
	"errors"
	"strings"
	"testing"

	"inseam/indexer/extract/extracttest"
	"inseam/indexer/extract/markdown"
)

func file(body string) []byte {
	return extracttest.Zip("content.xml", `<c><automatic-styles><list-style name="L"><number level="1" num-format="1" num-suffix="."/>
		<number level="2" num-format="a" display-levels="2"/></list-style></automatic-styles><body>`+body+`</body></c>`,
		"styles.xml", `<s><master-styles><master-page><header><p>Draft</p></header><header-left><p>Draft</p></header-left></master-page></master-styles></s>`)
}

const (
	prose = `<text><tracked-changes><p>gone</p></tracked-changes><h outline-level="2">Terms</h>
		<p>Pay<s/><span>now</span><note><note-citation>1</note-citation><note-body><p>In euros.</p></note-body></note><frame><text-box><p>Boxed</p></text-box></frame></p>
		<list style-name="L"><list-item><p>Scope</p><list><list-item><p>Goods</p></list-item></list></list-item><list-item><p>Price</p></list-item></list></text>`
	sheet = `<spreadsheet><table name="Costs"><table-row><table-cell number-columns-repeated="2" value="0.5"><p>50%</p></table-cell><table-cell value="7"/>
		<table-cell number-columns-repeated="16000"/></table-row><table-row number-rows-repeated="1048000"><table-cell number-columns-repeated="16000"/></table-row></table></spreadsheet>`
	slides = `<presentation><page/><page><frame class="title"><p>Plan</p></frame><notes><frame><p>Smile.</p></frame></notes></page></presentation>`
)

func TestText(t *testing.T) {
	extracttest.Expect(t, Read, file(prose), "## Terms\n\nBoxed\n\nPay now[^1]\n\n1. Scope\n  1.a Goods\n2. Price\n\n[^1]: In euros.\n\nDraft")
}

func TestSheetRepeatsValuesButNotPadding(t *testing.T) {
	extracttest.Expect(t, Read, file(sheet), "## Costs\n\n| 50% | 50% | 7 |\n| --- | --- | --- |")
}

func TestSlides(t *testing.T) {
	extracttest.Expect(t, Read, file(slides), "## Slide 2\n\n### Plan\n\nNotes: Smile.")
}

func TestSlidesShowTheirMasterAndFooter(t *testing.T) {
	extracttest.Expect(t, Read, extracttest.Zip(
		"styles.xml", `<s><master-styles><master-page name="M"><frame class="title"><p>Click to edit</p></frame><frame><p>Acme Ltd</p></frame></master-page></master-styles></s>`,
		"content.xml", `<c><body><presentation><footer-decl name="f">Board only</footer-decl><page master-page-name="M" use-footer-name="f"/></presentation></body></c>`,
	), "## Slide 1\n\nAcme Ltd\n\nBoard only")
}

func TestRepeatsPastTheLimitAreRefused(t *testing.T) {
	bomb := `<spreadsheet><table><table-row number-rows-repeated="1000000"><table-cell number-columns-repeated="16000"><p>` +
		strings.Repeat("x", 1000) + `</p></table-cell></table-row></table></spreadsheet>`
	if err := Read(new(markdown.Writer), file(bomb)); !errors.Is(err, markdown.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func FuzzContent(f *testing.F) {
	f.Add(prose)
	f.Add(strings.ReplaceAll(sheet, "000", ""))
	f.Add(slides)
	f.Fuzz(func(t *testing.T, body string) { extracttest.Survive(t, Read, file(body)) })
}
