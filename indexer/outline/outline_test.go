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
