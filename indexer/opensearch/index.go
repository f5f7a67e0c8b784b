package opensearch

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"inseam/storage/model"
)

// maxPage is the most hits that a cluster gives at once, unless told otherwise.
const maxPage = 10000

// index is one network's index.
type index struct {
	*client
	path string
	// saved is the checkpoint's revision as last read or written, or nil if there is none.
	saved atomic.Pointer[revision]

	lost   chan struct{}
	losing sync.Once
}

// shards is how a request fared on the shards.
type shards struct{ Total, Successful, Failed int }

// answer is the reply to a search. Hits are read from the values that they are sorted by.
type answer struct {
	refusal // of one search among several

	TimedOut     bool   `json:"timed_out"`
	Shards       shards `json:"_shards"`
	Hits         hitList
	Aggregations json.RawMessage
	Suggest      struct {
		Near []struct{ Options []struct{ Text string } }
	}
}

type hitList struct {
	Hits []foundEntry
}

type foundEntry struct {
	revision
	Sort   []json.Number
	Fields struct {
		Checkpoint []string
		Layout     binaryValues
	}
	InnerHits struct {
		Passages struct{ Hits hitList }
	} `json:"inner_hits"`
}

// binaryValues is a binary field, which the cluster gives as base64 without padding.
type binaryValues [][]byte

func (b *binaryValues) UnmarshalJSON(data []byte) error {
	var texts []string
	if err := json.Unmarshal(data, &texts); err != nil {
		return err
	}
	for _, text := range texts {
		value, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
		if err != nil {
			return err
		}
		*b = append(*b, value)
	}
	return nil
}

func (a *answer) whole() bool {
	return !a.TimedOut && a.Shards.Total > 0 && a.Shards.Successful == a.Shards.Total
}

var errPartial = model.Unavailable.Errorf("a part of the OpenSearch index did not answer; try again shortly")

const searchPath = "/_search?allow_partial_search_results=false" +
	"&filter_path=timed_out,_shards,hits.hits.sort,hits.hits.fields,hits.hits.inner_hits.passages.hits.hits.sort," +
	"hits.hits._seq_no,hits.hits._primary_term,aggregations,suggest"

// search returns the answer of every shard, or an error.
func (x *index) search(ctx context.Context, request object) (*answer, error) {
	request["track_total_hits"], request["stored_fields"] = false, "_none_"
	a := new(answer)
	err := x.call(ctx, http.MethodPost, x.path+searchPath, request, a)
	switch {
	case isMissing(err):
		x.confirmLoss(ctx)
	case refusedFor(err, "too_many_clauses") || refusedFor(err, "too_many_nested_clauses"):
		err = model.TooLarge.Errorf("the search has more parts than the cluster takes; use fewer words")
	case err == nil && !a.whole():
		err = errPartial
	}
	return a, err
}

// confirmLoss has the index rebuilt if it is really gone. A cluster that is
// starting knows no index either, but says so with a block.
func (x *index) confirmLoss(ctx context.Context) {
	var state struct {
		Blocks struct{ Global object }
	}
	if x.call(ctx, http.MethodGet, "/_cluster/state/blocks", nil, &state) == nil && len(state.Blocks.Global) == 0 &&
		isMissing(x.call(ctx, http.MethodGet, x.path+"/_settings", nil, nil)) {
		x.giveUp()
	}
}

// giveUp has the index dropped and rebuilt.
func (x *index) giveUp() { x.losing.Do(func() { close(x.lost) }) }

func (x *index) Damaged() <-chan struct{} { return x.lost }

func (x *index) Close() error { return nil }

func (x *index) Stamps(ctx context.Context) (map[model.RecordID]uint64, error) {
	stamps := map[model.RecordID]uint64{}
	for from := model.RecordID(0); ; {
		a, err := x.search(ctx, object{"query": idsFrom(from), "sort": []string{"id", "stamp"}, "size": maxPage})
		if err != nil {
			return nil, err
		}
		for _, hit := range a.Hits.Hits {
			id := model.RecordID(integer(hit.Sort[0]))
			stamps[id], from = integer(hit.Sort[1]), id+1
		}
		if len(a.Hits.Hits) < maxPage {
			return stamps, nil
		}
	}
}

// integer reads the value of a field of the type long, which is signed.
func integer(n json.Number) uint64 {
	value, _ := n.Int64()
	return uint64(value)
}

// Rest does nothing: the cluster merges its segments by itself.
func (x *index) Rest() {}
