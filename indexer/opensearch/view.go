package opensearch

import (
	"context"
	"strings"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/storage/model"
)

// maxNear is more near spellings than a word has. A limit that was reached would
// let other hosts' words push out the view's own, and so show.
const maxNear = 1 << 24

// view is an index as seen from some spaces. Every query of it has within as a filter.
type view struct {
	*index
	within object
	totals *indexer.Totals
}

func (x *index) View(_ context.Context, spaces []model.Space) (indexer.View, error) {
	keys := make([]string, len(spaces))
	for i, space := range spaces {
		keys[i] = spaceKey(space)
	}
	return &view{index: x, within: object{"terms": object{"space": keys}}}, nil
}

func (v *view) Close() {}

// Near takes proposals from the whole network's words, and keeps those that the view has.
func (v *view) Near(ctx context.Context, word string, distance int) (map[string]int, error) {
	a, err := v.search(ctx, object{"size": 0, "suggest": object{"near": object{"text": word, "term": object{
		"field": "terms", "max_edits": distance, "prefix_length": 1, "min_word_length": 1, "size": maxNear,
		// How common the word is elsewhere must not matter.
		"suggest_mode": "always", "max_term_freq": 1e9,
	}}}})
	if err != nil {
		return nil, err
	}
	var proposals []indexer.Clause
	for _, other := range analysis.InitialEdits(word) {
		proposals = append(proposals, indexer.Clause{Terms: []string{other}})
	}
	for _, entry := range a.Suggest.Near {
		for _, other := range entry.Options {
			if !strings.ContainsAny(other.Text, "0123456789") && analysis.Distance([]rune(word), []rune(other.Text), distance) <= distance {
				proposals = append(proposals, indexer.Clause{Terms: []string{other.Text}})
			}
		}
	}
	counts, err := v.count(ctx, proposals)
	near := map[string]int{}
	for i, documents := range counts {
		if documents > 0 {
			near[proposals[i].Terms[0]] = documents
		}
	}
	return near, err
}

func (v *view) Candidates(ctx context.Context, filter indexer.Filter, from model.RecordID, limit int) (ids []model.RecordID, err error) {
	const page = 10000 // The most that one request may ask for.
	for {
		size := min(limit-len(ids), page)
		a, err := v.search(ctx, object{"query": allOf(v.within, filterQuery(filter), idsFrom(from)), "sort": "id", "size": size})
		if err != nil {
			return nil, err
		}
		for _, hit := range a.Hits.Hits {
			ids = append(ids, model.RecordID(integer(hit.Sort[0])))
		}
		if len(a.Hits.Hits) < size || len(ids) == limit {
			return ids, nil
		}
		from = ids[len(ids)-1] + 1
	}
}
