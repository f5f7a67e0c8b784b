package extract

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"inseam/indexer/extract/extracttest"
	"inseam/storage/blob"
)

// byRow draws cells, which bars divide, from left to right and then down.
func byRow(step int, rows ...string) string {
	var content strings.Builder
	for y, row := range rows {
		for x, text := range strings.Split(row, "|") {
			fmt.Fprintf(&content, "BT /F 8 Tf %d %d Td (%s) Tj ET\n", 10+130*x, 180-10*y-step*x, text)
		}
	}
	return content.String()
}

func TestAPDFsPageIsReadAsAPersonReadsIt(t *testing.T) {
	prose := []string{
		"Title",
		"The board met in spring to|Sales on the ferry rose fast|Rain is likely on most days",
		"review the plan for the har-|after the timetable changed|of the week that follows the",
		"bour and agreed that it needs|and the cafe now stays open|opening of the new harbour",
		"more bollards.|until the last boat is in.|and the summer after it.",
	}
	const read = "Title\nThe board met in spring to\nreview the plan for the harbour and agreed that it needs\nmore bollards.\n" +
		"Sales on the ferry rose fast\nafter the timetable changed\nand the cafe now stays open\nuntil the last boat is in.\n" +
		"Rain is likely on most days\nof the week that follows the\nopening of the new harbour\nand the summer after it.\n"
	table := []string{"Order the new bollards|Due before the gales", "Repaint the upper deck|Due when it is dry", "Print the new timetable|Due with the fares"}
	p := newPool(t, Config{})
	for _, c := range []struct{ name, content, want string }{
		{"columns", byRow(0, prose...), read},
		{"columns with their own baselines", byRow(4, prose...), read},
		{"a table", byRow(0, table...), strings.ReplaceAll(strings.Join(table, "\n"), "|", " ") + "\n"},
		{"accents", `BT /F 10 Tf 10 100 Td [(T) -111 (\310) 444 (ubingen, caf) -111 (\302) 444 (e, na\310) 305 (\365ve, x^2 ~a)] TJ ET`, "Tübingen, café, naïve, x^2 ~a\n"},
		{"letters set wide", `BT /F 10 Tf 10 100 Td [(e) -250 (l) -250 (s) -250 (e) -800 (v) -250 (o) -250 (i) -250 (d)] TJ ET`, "else void\n"},
		{"words of one letter", `BT /F 10 Tf 10 100 Td [(Plans) -280 (A) -280 (B) -280 (and) -280 (C) -800 (follow)] TJ ET`, "Plans A B and C follow\n"},
		{"a raised accent", `BT /F 10 Tf 10 100 Td (Die) Tj 20 2.5 Td (\310) Tj -2 -2.5 Td (Ubung) Tj ET`, "Die Übung\n"},
	} {
		if got := extractFile(t, p, "a.pdf", extracttest.PDF("", c.content)); string(got.Text) != c.want {
			t.Errorf("%s:\n%s\nwant:\n%s", c.name, got.Text, c.want)
		}
	}
}

func TestAPDFsBookmarksPointAtTheirHeadings(t *testing.T) {
	const outline = "<</Title(Boilers)/Dest[0/Fit]/First<</Title(Warranty)/Dest[1/Fit]>>/Next<</Title(Not on its page)/Dest[2/Fit]>>>>"
	got := extractFile(t, newPool(t, Config{}), "a.pdf", extracttest.PDFWithOutline("", outline,
		byRow(0, "Boilers"), byRow(0, "Warranty 2", "left over", "1.1 Warranty", "It expires."), byRow(0, "The end")))
	text := string(got.Text)
	want := []blob.Bookmark{
		{Level: 1, Name: "Boilers"},
		{Offset: strings.Index(text, "1.1"), Level: 2, Name: "Warranty"},
		{Offset: strings.Index(text, "The end"), Level: 1, Name: "Not on its page"},
	}
	if !slices.Equal(got.Label.Bookmarks, want) {
		t.Errorf("got %+v in %q", got.Label.Bookmarks, text)
	}
}
