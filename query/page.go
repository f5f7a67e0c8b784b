package query

import (
	"context"

	"inseam/query/fuse"
	"inseam/query/rank"
	"inseam/query/retrieve"
)

// page is the documents that a search shows, with their excerpts.
type page struct {
	documents []*rank.Document
	mode      Mode
	byTime    bool
	// fusion is nil for a search by words.
	fusion *fuse.Fusion
}

// rankPage orders the first documents by their text, and by meaning unless models is nil.
func rankPage(ctx context.Context, retriever *retrieve.Retriever, ranker *rank.Ranker, models *byMeaning, found []*retrieve.Document, request SearchRequest) (p page, err error) {
	documents := make([]*rank.Document, len(found))
	for i, d := range found {
		documents[i] = &rank.Document{Document: d}
	}
	if depth := rank.Depth(retriever.Plan); request.Offset < depth || models != nil {
		if err := ranker.Rerank(documents[:min(depth, len(documents))]); err != nil {
			return p, err
		}
	}
	cut := func(all []*rank.Document) []*rank.Document {
		return all[min(request.Offset, len(all)):min(request.Offset+request.TopK, len(all))]
	}
	if models != nil {
		ctx, cancel := context.WithTimeout(ctx, models.budget)
		defer cancel()
		p.fusion = fuse.New(models.query, models.Search, retriever, ranker)
		if p.mode, err = models.order(ctx, p.fusion, documents); err != nil {
			return p, err
		}
		if p.mode != Words {
			p.documents = cut(p.fusion.Documents())
			return p, p.readFused(ctx, ranker, request.MaxChars)
		}
	}
	p = page{documents: cut(documents), mode: Words}
	for _, d := range p.documents {
		if err := ranker.ReadBest(d); err != nil {
			return p, err
		}
	}
	return p, readMore(ranker, p.documents, request.MaxChars)
}

func (p *page) readFused(ctx context.Context, ranker *rank.Ranker, budget int) error {
	if err := p.fusion.Read(p.documents); err != nil {
		return err
	}
	if p.mode == Hybrid && len(p.documents) > 0 {
		if err := unlessLate(p.fusion.Point(ctx, p.documents[0])); err != nil {
			return err
		}
	}
	err := readMore(ranker, p.documents, budget)
	p.fusion.Finish(p.documents)
	return err
}
