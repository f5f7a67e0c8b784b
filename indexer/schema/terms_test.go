package schema

import (
	"strings"
	"testing"
)

func FuzzBothWaysToADefinitionsTermAgree(f *testing.F) {
	for _, name := range []string{"", "MAX_Size2", "Store.flush()", "a::b", "Größe", "$el", "a\tb"} {
		f.Add(name)
	}
	for size := maxTerm - 12; size <= maxTerm; size++ {
		f.Add(strings.Repeat("N", size))
	}
	f.Fuzz(func(t *testing.T, name string) {
		if got, want := string(AppendDefinitionTerm([]byte("x"), name)), "x"+DefinitionTerm(name); got != want {
			t.Errorf("%q gives %q, want %q", name, got, want)
		}
	})
}
