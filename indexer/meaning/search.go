package meaning

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"inseam/indexer/cores"
	"inseam/indexer/meaning/kernel"
	"inseam/indexer/meaning/vectors"
	"inseam/indexer/outline"
	"inseam/storage/model"
)

// ErrEncoder says that the embeddings server did not give a vector.
var ErrEncoder = errors.New("the query could not be embedded")

// Search is the models and a network's vectors, for the length of one search.
type Search struct {
	index   *Index
	models  loaded
	vectors *vectors.Store
	release func()
	query   string
	vector  []float32
}

// Match is a passage, and how near it is to a query.
type Match struct {
	vectors.Document
	outline.Span
	// Similarity is about 0 for an unrelated text and 1 for a good answer, whatever the model.
	Similarity float64

	vector vectors.Vector
}

// Search starts one, or returns nil while no encoder is ready. Outside a server it first
// loads the models that need no download. The caller closes it.
func (x *Index) Search(ctx context.Context, network model.NetworkID, query string) *Search {
	if x.off {
		return nil
	}
	if s, _ := x.models.state.get(); !s.working {
		x.need()
		// Whatever has failed is missing below.
		_, _, _ = x.opened(ctx, network)
		_, _ = x.models.state.await(ctx, func(s loaded) bool { return s.attempts > 0 })
	}
	session := x.session(network)
	models, release := x.models.use()
	if session.backlog == nil || models.encoder == nil {
		release()
		return nil
	}
	return &Search{index: x, models: models, vectors: session.backlog.vectors, release: release, query: query}
}

// Close lets go of the models.
func (s *Search) Close() { s.release() }

// Reranks reports whether a reranker is ready.
func (s *Search) Reranks() bool { return s.models.reranker != nil }

// Multilingual reports whether each model knows languages other than English.
func (s *Search) Multilingual() (encoder, reranker bool) {
	return s.models.encoder.multilingual, s.Reranks() && s.models.reranker.multilingual
}

func (s *Search) embed(ctx context.Context, prompt string, texts ...string) ([][]float32, error) {
	all, err := s.models.encoder.embed(ctx, prompt, texts...)
	if err != nil && ctx.Err() == nil {
		s.index.models.failed(s.models.encoder, err)
	}
	if err != nil {
		return nil, errors.Join(ErrEncoder, err)
	}
	return all, nil
}

// Sense places the query between nonsense, at about 0, and words that the encoder has
// learned, at about 1. It is called after Nearest.
func (s *Search) Sense() float64 { return float64(s.models.encoder.sense(s.vector)) }

// Nearest returns the nearest passages, the nearest first: of at least count documents if
// so many pass, and of those in also. The caller checks each against its record's Stamp.
func (s *Search) Nearest(ctx context.Context, pass func(vectors.Document) bool, count int, also []model.RecordID) ([]Match, error) {
	e := s.models.encoder
	embedded, err := s.embed(ctx, e.queryPrompt, s.query)
	if err != nil {
		return nil, err
	}
	s.vector = embedded[0]
	found, err := s.vectors.Search(vectors.Query{Model: e.Model, Vector: s.vector, Pass: pass, Documents: count, Also: also})
	matches := make([]Match, len(found))
	for i, m := range found {
		matches[i] = Match{m.Document, outline.Span{Start: m.Start, End: m.End}, e.similarity(m.Cosine), m.Vector}
	}
	return matches, err
}

// Likeness returns, on the scale of similarities, how much more each of some matches is like
// the first n of them than like them all.
func (s *Search) Likeness(matches []Match, n int) []float64 {
	e := s.models.encoder
	direction := make([]float32, len(e.Centre))
	for i, m := range matches {
		weight := -1 / float32(len(matches))
		if i < n {
			weight += 1 / float32(n)
		}
		m.vector.AddTo(direction, weight)
	}
	likeness := make([]float64, len(matches))
	for i, m := range matches {
		likeness[i] = float64(m.vector.Dot(direction) / (e.related - e.unrelated))
	}
	return likeness
}

// Similarities embeds some texts, and compares them with the query. It is called after Nearest.
func (s *Search) Similarities(ctx context.Context, texts []string) ([]float64, error) {
	e := s.models.encoder
	all, err := s.embed(ctx, e.passagePrompt, texts...)
	similarities := make([]float64, len(all))
	for i, vector := range all {
		similarities[i] = e.similarity(kernel.Dot(s.vector, vector))
	}
	return similarities, err
}

// Rerank returns the reranker's logit for each text. It works on several cores.
func (s *Search) Rerank(ctx context.Context, texts []string) ([]float64, error) {
	scores := make([]float64, len(texts))
	var (
		taken   atomic.Int64
		workers sync.WaitGroup
	)
	for range min(cores.Count, len(texts)) {
		workers.Go(func() {
			for i := taken.Add(1) - 1; int(i) < len(texts) && ctx.Err() == nil; i = taken.Add(1) - 1 {
				s.index.pace.priority.Want()
				scores[i] = s.models.reranker.score(s.query, texts[i])
			}
		})
	}
	workers.Wait()
	return scores, ctx.Err()
}
