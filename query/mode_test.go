package query

import (
	"context"
	"testing"
)

func TestOnlyADefaultSearchStepsDown(t *testing.T) {
	busy := turns{Best: make(chan struct{}, 1), Hybrid: make(chan struct{}, 1)}
	for _, want := range []Mode{Best, Hybrid, Words} {
		if got := busy.take(t.Context(), Best, false); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	go func() { <-busy[Best] }()
	if got := busy.take(t.Context(), Best, true); got != Best {
		t.Errorf("a search that named its mode got %s", got)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if got := busy.take(ended, Best, true); got != Words {
		t.Errorf("a search whose client left got %s", got)
	}
}
