package note

import (
	"strings"
	"testing"
	"unicode/utf8"
)

var samples = map[string]string{
	"#a #b/c, x#no #12 #y1984 # heading (#no) \\#no #日本語 #A":                                "tag=a tag=b/c tag=y1984 tag=日本語",
	"`#no` ``a ` #no`` <p style=\"color: #fff\"> #yes\n```c\n#no\n```\n\n    #no\n":         "tag=yes",
	"- item\n\n    #yes\n> ~~~\n> #no\n> ~~~\n":                                             "tag=yes",
	"[[A]] ![[b.png|100]] [[C #part|x]] [[#own]] | [[D\\|x]] | [[open":                      "linksto=[[A]] linksto=[[b.png]] linksto=[[C]] linksto=[[D]]",
	"[a](x%20y.md#h) ![](<p q.png> \"t\") [b](https://e.org/z) [c](#own) [d](../f(1).md)\n": "linksto=x y.md linksto=p q.png linksto=../f(1).md",
	"[ref]: other.md\n[^1]: footnote\n[url]: http://e.org\n":                                "linksto=other.md",
	"---\nTags: a, b\naliases:\n  - C d\nDue Date: 2026-01-02\nv: 1.10\nup: [[Home]]\nsub: {k: no}\nempty:\nencoding: x\nkey: [secret]\n---\n#a #e": "tag=a tag=b alias=C d " +
		"due-date=2026-01-02 v=1.10 linksto=[[Home]] up=[[Home]] sub.k=no tag=e",
	"+++\ntags = [\"a\"]\n[extra]\nn = 1\n+++\n": "extra.n=1 tag=a",
	"---\nbroken: [\n---\n#a":                    "tag=a",
	"---\njust a rule #a\n---\n":                 "tag=a",
	"---\na: &x [b, c]\nd: [*x, *x]\n---\n":      "a=b a=c",
}

func TestANotesFieldsWithAnyLineEnd(t *testing.T) {
	for text, want := range samples {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			var got []string
			for name, value := range Fields([]byte(strings.ReplaceAll(text, "\n", end))).All() {
				got = append(got, name+"="+value)
			}
			if strings.Join(got, " ") != "type=note "+want {
				t.Errorf("%q with %q gives %q", text, end, got)
			}
		}
	}
}

func FuzzFieldsAreBoundedText(f *testing.F) {
	for text := range samples {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := Fields([]byte(strings.ToValidUTF8(text, ""))); len(got) > maxFields+2 || !utf8.ValidString(string(got)) {
			t.Errorf("%.200q", got)
		}
	})
}
