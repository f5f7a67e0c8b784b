package outline

import (
	"slices"
	"strings"
	"testing"

	"inseam/storage/blob"
)

func TestEachSyntaxGivesItsSectionsWithAnyLineEnd(t *testing.T) {
	for mime, text := range map[string]string{
		"text/markdown": "---\n# no\n---\n# A\n```\n# no\n```\n## [B](x) {#b}\n\nC\n===\n",
		"text/x-rst":    "====\nA\n====\n\nB\n----\n\n  no\n----\n\n====\nC\n====\n",
		"text/asciidoc": "= A\n=no\n== B\n= C\n",
		"text/x-org":    "* A\n*no*\n** B\n* C\n",
	} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			o := Of(mime, []byte(strings.ReplaceAll(text, "\n", end)), blob.Label{})
			var got []string
			for n := range o.Sections {
				got = append(got, o.Path(n))
			}
			if !slices.Equal(got, []string{"A", "A > B", "C"}) {
				t.Errorf("%s with %q: %q", mime, end, got)
			}
		}
	}
}

func TestAMethodIsFoundWithOrWithoutItsType(t *testing.T) {
	o := Of("text/x-go", []byte("type Writer struct{}\nfunc (File) Write() {}\nfunc (p *Pipe) Write() {}\n"), blob.Label{})
	for name, want := range map[string][]int{"write": {1, 2}, "Pipe.Write": {2}, "Writer": {0}} {
		if got := o.Find(name); !slices.Equal(got, want) {
			t.Errorf("%s finds the sections %v", name, got)
		}
	}
}

func TestATitleIsNotATablesHeader(t *testing.T) {
	for _, c := range []struct{ mime, above, header, rows string }{
		{"text/csv", "Cups,,\r\n", "Team,Town,Cups", "\r\nBlues,STL,1\r\n"},
		{"text/csv", "\"Statement, May\"\nAccount;12\n\n", "Day;Payee;Sum", "\n1;Ann;2,50\n"},
		{"text/csv", "", "name,address", "\nAnn,1,2,3\n"},
		{"text/csv", "", "address", "\n\"1 High St, Ely, UK\"\n"},
		{"text/markdown", "| Sales | | |\n| --- | --- | --- |\n| In CHF | | 2023 |\n", "| Zone | Net | Tax |", "\n| EU | 1 | 2 |\n"},
		{"text/markdown", "", "| | a | b |", "\n|-|-|-|\n| x | 1 | 2 |\n"},
	} {
		text := c.above + c.header + c.rows
		table := Of(c.mime, []byte(text), blob.Label{}).Tables[0]
		if got := text[table.Start:table.HeaderEnd]; got != c.header {
			t.Errorf("%q has the header %q", text, got)
		}
	}
}

func TestBoilerplateIsWhatOnlyRepeats(t *testing.T) {
	links := strings.Repeat("- [Part](#part)\n", minEntries)
	for _, c := range []struct{ mime, before, boilerplate, after string }{
		{"text/markdown", "Intro.\n", links, "The text.\n"},
		{"text/plain", "", strings.Repeat("Part ..... 12\n", minEntries), "The text.\n"},
		{"message/rfc822", "Yes.\n", "> Well?\n>\n", "Bye.\n"},
		{"message/rfc822", "Yes.\n", "-----Original Message-----\nWell?\n", "## plan.pdf\n"},
		{"text/markdown", "> A quotation.\n- [One link](#part)\n", "", ""},
	} {
		text, got := c.before+c.boilerplate+c.after, ""
		for _, s := range Of(c.mime, []byte(text), blob.Label{}).Boilerplate {
			got += text[s.Start:s.End]
		}
		if got != c.boilerplate {
			t.Errorf("%q has the boilerplate %q", text, got)
		}
	}
}
