package ops_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"inseam/api/ops"
	"inseam/storage/model"
)

const guide = "# Guide\n\nWelcome.\n\n## Linux\n\n### Install\n\nUse apt.\n\n## Windows\n\n### Install\n\nUse winget.\n"

// pdf has a page for each text.
func pdf(pages ...string) string {
	var kids, objects strings.Builder
	for n, text := range pages {
		content := "BT /F 12 Tf 72 700 Td (" + text + ") Tj ET"
		fmt.Fprintf(&kids, "%d 0 R ", 4+2*n)
		fmt.Fprintf(&objects, "%d 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>endobj\n", 4+2*n, 5+2*n)
		fmt.Fprintf(&objects, "%d 0 obj<</Length %d>>stream\n%s\nendstream endobj\n", 5+2*n, len(content), content)
	}
	return fmt.Sprintf("%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[%s]/Count %d>>endobj\n"+
		"3 0 obj<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>endobj\n%strailer<</Root 1 0 R>>\n%%%%EOF\n", &kids, len(pages), &objects)
}

func TestAReadGivesThePartThatIsNamedAndSaysWhereItIs(t *testing.T) {
	s, c := notes(t, files{
		"guide.md": guide, "crlf.md": strings.ReplaceAll(guide, "\n", "\r\n"), "plain.txt": "one\ntwo\n",
		"book.pdf": pdf("The first page is on otters.", "", "The third page is on boilers."),
	})
	for _, test := range []struct {
		in   ops.ReadInput
		want string
	}{
		{ops.ReadInput{Address: "guide.md", Section: "windows"}, `11 0 "Windows" false "## Windows\n\n### Install\n\nUse winget."`},
		{ops.ReadInput{Address: "guide.md", Section: "Linux > Install"}, `7 0 "Linux > Install" false "### Install\n\nUse apt."`},
		{ops.ReadInput{Address: "crlf.md", Section: "Linux > Install"}, `7 0 "Linux > Install" false "### Install\r\n\r\nUse apt."`},
		{ops.ReadInput{Address: "guide.md", Section: "Linux", MaxBytes: 8}, `5 0 "Linux" true "## Linux"`},
		{ops.ReadInput{Address: "guide.md", Section: "Linux", Offset: strings.Index(guide, "Use apt")}, `9 0 "Linux > Install" false "Use apt."`},
		{ops.ReadInput{Address: "guide.md", Line: 9, Lines: 1}, `9 0 "Linux > Install" true "Use apt."`},
		{ops.ReadInput{Address: "plain.txt", Offset: 5}, `2 0 "" false "wo"`},
		{ops.ReadInput{Address: "plain.txt", Line: 9}, `3 0 "" false ""`},
		{ops.ReadInput{Address: "book.pdf", Page: 1}, `1 1 "" false "The first page is on otters."`},
		{ops.ReadInput{Address: "book.pdf", Page: 2}, ` 2 "" false ""`},
		{ops.ReadInput{Address: "book.pdf", Page: 3}, ` 3 "" false "The third page is on boilers."`},
	} {
		test.in.Address = "notes/" + test.in.Address
		r := must(s.Reader.Read(t.Context(), c, test.in))
		if got := fmt.Sprintf("%d %d %q %t %q", r.Line, r.Page, r.Section, r.Truncated, strings.TrimSpace(*r.Text)); !strings.HasSuffix(got, test.want) {
			t.Errorf("%+v gives %s, want %s", test.in, got, test.want)
		}
	}
	if r := must(s.Reader.Read(t.Context(), c, ops.ReadInput{Address: "notes/guide.md", Section: "Install"})); !strings.Contains(r.Note, "[13]") {
		t.Errorf("the other section of that name is not told of: %+v", r)
	}
	for cause, in := range map[string]ops.ReadInput{
		"no section \"Mac\"": {Address: "notes/guide.md", Section: "Mac"},
		"has no sections":    {Address: "notes/plain.txt", Section: "one"},
		"has no pages":       {Address: "notes/guide.md", Page: 1},
		"which is 3":         {Address: "notes/book.pdf", Page: 4},
		"only one of":        {Address: "notes/book.pdf", Page: 1, Line: 1},
		"leave out raw":      {Address: "notes/book.pdf", Page: 1, Raw: true},
	} {
		if _, err := s.Reader.Read(t.Context(), c, in); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v gives %v, want %s", in, err, cause)
		}
	}
	if _, err := s.Reader.Read(t.Context(), s.Agent("finder", model.Search), ops.ReadInput{Address: "notes/book.pdf", Page: 1}); !errors.Is(err, model.Forbidden) {
		t.Errorf("without the scope: %v", err)
	}
	if r := must(s.Reader.Describe(t.Context(), c, ops.GetInput{Address: "notes/book.pdf"})).Record; r.Pages != 3 || r.Outline[len(r.Outline)-1].Page != 3 {
		t.Errorf("got %+v", r.Structure)
	}
}

func TestDefaultReadsFitAndAddUpToTheDocument(t *testing.T) {
	noise := make([]byte, 100_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	content := files{
		"prose.md": strings.Repeat("## Pond\nAll is quiet on the pond.\n", 4000), "cjk.txt": strings.Repeat("池塘很安静🦊", 9000),
		"escapes.txt": strings.Repeat("\"a\\\"\t\x1b[0m\u2028<&>\r\n", 9000), "noise.bin": string(noise),
		strings.Repeat(strings.Repeat(`"`, 200)+"/", 4) + "deep.txt": strings.Repeat("x", 100_000),
	}
	s, c := notes(t, content)
	for path, want := range content {
		var got string
		for in, more := (ops.ReadInput{Address: "notes/" + path}), true; more; {
			r := must(s.Reader.Read(t.Context(), c, in))
			fits(t, path, r)
			if r.Text == nil {
				got += string(must(base64.StdEncoding.DecodeString(*r.Base64)))
			} else if got += *r.Text; r.Line != 1+strings.Count(want[:in.Offset], "\n") {
				t.Errorf("%.20s at %d: line %d", path, in.Offset, r.Line)
			}
			in.Offset, more = r.Next, r.Truncated
		}
		if got != want {
			t.Errorf("%.20s: %d bytes, want %d", path, len(got), len(want))
		}
	}
	text := *must(s.Reader.Read(t.Context(), c, ops.ReadInput{Address: "notes/prose.md", Line: 100})).Text
	if len(text) < 3000 || len(text) > 4096 || !strings.HasSuffix(text, "\n") {
		t.Errorf("a read at a line gives %d bytes, which end in %q", len(text), text[len(text)-9:])
	}
}

func TestAnOutlineIsCutByDepth(t *testing.T) {
	var deep, flat strings.Builder
	for n := range 3000 {
		if n%150 == 0 {
			fmt.Fprintf(&deep, "# Chapter %d\n", n/150)
		}
		fmt.Fprintf(&deep, "## Topic %d\nText.\n", n)
		fmt.Fprintf(&flat, "## 第%d天\nText.\n", n)
	}
	s, c := notes(t, files{"guide.md": guide, "deep.md": "Preface\n\n" + deep.String(), "flat.md": flat.String()})
	describe := func(path, section string) ops.Structure {
		got := must(s.Reader.Describe(t.Context(), c, ops.GetInput{Address: "notes/" + path, Section: section}))
		fits(t, path, got)
		for _, h := range got.Record.Outline {
			if r := must(s.Reader.Read(t.Context(), c, ops.ReadInput{Address: "notes/" + path, Section: h.Section})); r.Line != h.Line {
				t.Errorf("%+v is read from line %d", h, r.Line)
			}
		}
		return got.Record.Structure
	}
	if got := describe("guide.md", ""); got.Lines != 15 || fmt.Sprint(got.Outline) != "[{Guide 1 0} {Linux 5 0} {Linux > Install 7 0} {Windows 11 0} {Windows > Install 13 0}]" {
		t.Errorf("a short guide: %+v", got)
	}
	if got := describe("deep.md", ""); len(got.Outline) != 20 || got.MoreSections != 3000 {
		t.Errorf("chapters: %d sections, and %d more", len(got.Outline), got.MoreSections)
	}
	if got := describe("deep.md", "Chapter 3"); len(got.Outline) < 50 || len(got.Outline)+got.MoreSections != 151 {
		t.Errorf("one chapter: %d sections, and %d more", len(got.Outline), got.MoreSections)
	}
	if got := describe("flat.md", "").Outline; len(got) < 50 || got[len(got)-1].Line < 5800 {
		t.Errorf("a diary's outline does not span it: %v", got)
	}
}

func TestResearchReachesAllOfALongDocument(t *testing.T) {
	long := strings.Repeat("All is quiet on the pond.\n\n", 4000) + "## Sightings\n\nA quokka came by.\n"
	s, c := notes(t, files{"long.md": long, "long.md#line=2": "a name of its own"})
	fetch := func(id string) string {
		got := must(s.Reader.ResearchFetch(t.Context(), c, ops.FetchInput{ID: id}))
		fits(t, id, got)
		return got.Text
	}
	hit := must(s.Finder.ResearchSearch(t.Context(), c, ops.ResearchQuery{Query: "quokka"})).Results[0]
	for _, text := range []string{hit.Text, fetch(hit.ID), fetch("notes/long.md#section=Sightings"), fetch("notes/long.md#line=8003")} {
		if !strings.Contains(text, "A quokka came by.") {
			t.Errorf("no quokka in %.100q", text)
		}
	}
	var all string
	for id := "notes/long.md"; id != ""; id = strings.TrimSuffix(id, "]") {
		text := fetch(id)
		if all != "" {
			_, text, _ = strings.Cut(text, "]\n")
		}
		text, id, _ = strings.Cut(text, "\n[The document goes on: fetch ")
		all += text
	}
	if all != long || fetch("notes/long.md#line=2") != "a name of its own" {
		t.Errorf("the parts have %d bytes, want %d; or a file's name was taken for a place", len(all), len(long))
	}
}
