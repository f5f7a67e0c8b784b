package schema

import "testing"

func TestLinksResolveAsInObsidian(t *testing.T) {
	files := []File{{Path: "Plan.md"}, {Path: "a/Plan.md"}, {Path: "a/Idea.md", Aliases: []string{"Plan", "Spark"}}, {Path: "b/c/Idea.md"}, {Path: "b/c/d/Idea.md"}, {Path: "a/p.png"}}
	for _, c := range []struct {
		from string
		link Link
		want string
	}{
		{"a/x.md", "[[plan]]", "Plan.md"}, {"a/x.md", "[[./Plan]]", "a/Plan.md"}, {"a/x.md", "Plan.md", "a/Plan.md"}, {"a/x.md", "/Plan.md", "Plan.md"},
		{"x.md", "[[Idea]]", "a/Idea.md"}, {"b/x.md", "[[Idea.md]]", "b/c/Idea.md"}, {"x.md", "[[d/Idea]]", "b/c/d/Idea.md"}, {"x.md", "[[dea]]", ""},
		{"b/x.md", "../a/p.png", "a/p.png"}, {"b/x.md", "p.png", "a/p.png"}, {"b/x.md", "./p.png", ""}, {"x.md", "[[p]]", ""},
		{"x.md", "[[spark]]", "a/Idea.md"}, {"x.md", "Spark", ""},
	} {
		got := ""
		if n := c.link.Resolve(c.from, files); n >= 0 {
			got = files[n].Path
		}
		if got != c.want {
			t.Errorf("%s in %s leads to %q, want %q", c.link, c.from, got, c.want)
		}
	}
}
