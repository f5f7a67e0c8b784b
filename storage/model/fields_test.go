package model

import (
	"slices"
	"testing"
)

func TestFieldsKeepSeveralValuesInOrder(t *testing.T) {
	f := Fields("").With("tag", "a", "", "b\x00c").With("from", "ann").With("tag", "d")
	if got := f.Values("tag"); !slices.Equal(got, []string{"a", "bc", "d"}) {
		t.Errorf("the tags are %q", got)
	}
	if f.Get("from") != "ann" || f.Get("ann") != "" || f.With("to") != f {
		t.Errorf("the fields are %q", f)
	}
}
