package query

import (
	"context"

	"inseam/query/filter"
	"inseam/storage/model"
)

// Move is a document or a folder that has just moved within its host.
type Move = filter.Move

// BrokenBy returns the paths of the notes whose links a move broke, among those that access may search.
func (s *Searcher) BrokenBy(ctx context.Context, access *model.Access, move Move) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, namedModeFactor*s.budget)
	defer cancel()
	var spaces []model.Space
	for _, space := range access.Spaces(model.Search) {
		if space.Host == move.Host {
			spaces = append(spaces, space)
		}
	}
	index, err := s.indexer.View(ctx, access.Network, spaces)
	if err != nil {
		return nil, err
	}
	defer index.Close()
	catalog := s.store.View()
	defer catalog.Close()
	return filter.Documents{Access: access, Index: index, Catalog: catalog, Directory: s.store.Directory()}.Broken(ctx, move)
}
