package opensearch

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/indexer/cores"
	"inseam/storage/model"
)

// A sender analyses no further while the cluster has its request, so the
// cluster sets the pace. There is one for each senderDocuments, up to maxSenders.
const maxSenders, senderDocuments = 4, 64

// Apply writes the checkpoint last. A write is durable once it is acknowledged.
func (x *index) Apply(ctx context.Context, batch indexer.Batch) error {
	if len(batch.Put)+len(batch.Delete) > 0 {
		if err := x.change(ctx, batch); err != nil {
			return err
		}
		if err := retryWhileBusy(ctx, x.refresh); err != nil {
			return err
		}
	}
	if batch.Checkpoint == nil {
		return nil
	}
	err := x.saveCheckpoint(ctx, batch.Checkpoint)
	if err == nil && batch.Persisted != nil {
		batch.Persisted()
	}
	return err
}

// action starts an item of a bulk. With the log's position as its version, a
// request that is repeated or arrives late cannot undo a newer one.
func action(verb string, id model.RecordID, seq uint64) []byte {
	return fmt.Appendf(nil, `{%q:{"_id":"%d","version":%d,"version_type":"external_gte"}}`, verb, id, seq)
}

func (x *index) change(ctx context.Context, batch indexer.Batch) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min((len(batch.Put)+senderDocuments-1)/senderDocuments, cores.Count, maxSenders) {
		group.Go(func() error {
			a, b := analysis.NewAnalyzer(), &bulk{index: x}
			for n := taken.Add(1); n <= int64(len(batch.Put)); n = taken.Add(1) {
				if err := b.put(ctx, a, &batch.Put[n-1], batch.Seq); err != nil {
					return err
				}
			}
			return b.flush(ctx)
		})
	}
	group.Go(func() error {
		b := &bulk{index: x}
		for _, id := range batch.Delete {
			if err := b.add(ctx, action("delete", id, batch.Seq), nil); err != nil {
				return err
			}
		}
		return b.flush(ctx)
	})
	return group.Wait()
}

func (b *bulk) put(ctx context.Context, a *analysis.Analyzer, d *indexer.Document, seq uint64) error {
	layout, err := d.Analyze(ctx, a)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	e, whole := newEntry(d, a, layout)
	if !whole {
		b.log.Warn("a document has too many different words for OpenSearch, so not all are ranked; grep finds them", "path", d.Path)
	}
	return b.add(ctx, action("index", d.ID, seq), e)
}

func (x *index) refresh(ctx context.Context) error {
	var reply struct {
		Shards shards `json:"_shards"`
	}
	err := x.call(ctx, http.MethodPost, x.path+"/_refresh", nil, &reply)
	if err == nil && reply.Shards.Failed > 0 {
		return x.refused(&refusal{Status: http.StatusServiceUnavailable})
	}
	return err
}
