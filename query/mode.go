package query

import (
	"context"
	"errors"
	"time"

	"inseam/indexer/cores"
	"inseam/indexer/meaning"
	"inseam/indexer/meaning/vectors"
	"inseam/query/fuse"
	"inseam/query/rank"
	"inseam/storage/model"
)

// Mode is how a search ranks.
type Mode string

// The modes, each of which adds a step to the one before.
const (
	Words  Mode = "words"
	Hybrid Mode = "hybrid"
	Best   Mode = "best"
)

// namedModeFactor is how many times the usual time a search gets that names its mode.
const namedModeFactor = 20

// turns bounds the searches that run a model at once. A search that names its mode
// waits for its turn, and any other steps down.
type turns map[Mode]chan struct{}

func newTurns() turns {
	return turns{Best: make(chan struct{}, max(cores.Count/2, 2)), Hybrid: make(chan struct{}, 2*cores.Count)}
}

// take returns the highest mode up to most that has room, which the caller gives back.
func (t turns) take(ctx context.Context, most Mode, wait bool) Mode {
	select {
	case t[most] <- struct{}{}:
		return most
	default:
	}
	if !wait && most == Best {
		return t.take(ctx, Hybrid, false)
	} else if !wait {
		return Words
	}
	select {
	case t[most] <- struct{}{}:
		return most
	case <-ctx.Done():
		return Words
	}
}

// byMeaning is a search's use of the models.
type byMeaning struct {
	*meaning.Search
	query fuse.Query
	mode  Mode
	turns turns
	// budget is the time after which it steps down.
	budget time.Duration
}

// startMeaning returns nil for a search that goes by words alone. The caller ends any other.
func (s *Searcher) startMeaning(ctx context.Context, network model.NetworkID, request SearchRequest) *byMeaning {
	if s.meaning.Off() || request.Mode == Words {
		return nil
	}
	m := &byMeaning{query: fuse.Parse(request.Q), mode: Hybrid, turns: s.turns, budget: s.budget}
	if request.Mode != "" {
		m.budget *= namedModeFactor
	}
	if !m.query.HasMeaning() {
		return nil
	}
	if m.Search = s.meaning.Search(ctx, network, m.query.Text()); m.Search == nil {
		return nil
	}
	if request.Mode != Hybrid && m.Reranks() {
		m.mode = Best
	}
	if m.mode = s.turns.take(ctx, m.mode, request.Mode != ""); m.mode == Words {
		m.Close()
		return nil
	}
	return m
}

// depth is how many documents it needs from the index.
func (m *byMeaning) depth() int {
	if m == nil {
		return 0
	}
	return fuse.Depth
}

func (m *byMeaning) end() {
	if m != nil {
		<-m.turns[m.mode]
		m.Close()
	}
}

// order returns the mode that it reached. It steps down where a model does not know the
// language, fails, or runs out of time.
func (m *byMeaning) order(ctx context.Context, f *fuse.Fusion, byWords []*rank.Document) (Mode, error) {
	joined, err := f.Join(ctx, byWords)
	if !joined {
		return Words, unlessLate(err)
	}
	if m.mode == Best {
		if reranked, err := f.Rerank(ctx); reranked || unlessLate(err) != nil {
			return Best, err
		}
	}
	return Hybrid, nil
}

func unlessLate(err error) error {
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, meaning.ErrEncoder) || errors.Is(err, vectors.ErrDamaged) {
		return nil
	}
	return err
}
