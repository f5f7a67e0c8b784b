package opensearch

import (
	"context"

	"inseam/indexer"
)

// sortByTime makes a search that describes hits give them in the order of their times, and
// then of their ids.
func sortByTime(request object, order indexer.Order) {
	direction := "asc"
	if order == indexer.Newest {
		direction = "desc"
	}
	request["sort"] = append([]any{object{"time": direction}, object{"id": direction}}, hitValues...)
}

func (v *view) HasAny(ctx context.Context, terms []string) (bool, error) {
	ids, err := v.Candidates(ctx, indexer.Filter{Need: indexer.Need{Op: indexer.AnyOf, Of: hasEach(terms)}}, 0, 1)
	return len(ids) > 0, err
}
