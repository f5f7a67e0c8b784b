package chunk

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func FuzzEdgesAreThoseOfTheLongestStretches(f *testing.F) {
	for _, size := range []int{0, 1, window - 1, window, window + 1, 2 * window} {
		f.Add(strings.Repeat("a", size))
		f.Add(strings.Repeat("a ", size))
		f.Add(strings.Repeat(" ", size) + "@AZ[`az{/09:\x7f\x80\xff größe_2")
	}
	stretch := regexp.MustCompile(`[A-Za-z0-9[:^ascii:]]+`)
	f.Fuzz(func(t *testing.T, text string) {
		want := []int32{-1}
		for _, found := range stretch.FindAllStringIndex(text, -1) {
			want = append(want, int32(found[0]), int32(found[1]))
		}
		if got := AppendEdges([]int32{-1}, []byte(text)); !slices.Equal(got, want) {
			t.Errorf("%q has the edges %v, want %v", text, got, want)
		}
	})
}
