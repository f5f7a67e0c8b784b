package opensearch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net/http"
	"time"

	"inseam/storage/model"
	"inseam/storage/wait"
)

const (
	// A bulk is sent when it has this much.
	bulkBytes, bulkItems = 4 << 20, 2000

	// A busy cluster is asked again, ever more slowly, until retryTimeout ends.
	minPause, maxPause = 50 * time.Millisecond, 5 * time.Second
	retryTimeout       = 3 * time.Minute

	bulkPath = "/_bulk?require_alias=true&filter_path=items.*.status,items.*.error"
)

// bulk gathers changes into requests. It serves one goroutine.
type bulk struct {
	*index
	items [][]byte
	bytes int
}

// add takes an action and its document, if it has one.
func (b *bulk) add(ctx context.Context, action []byte, document any) error {
	item := bytes.NewBuffer(append(action, '\n'))
	if document != nil {
		if err := json.NewEncoder(item).Encode(document); err != nil {
			return err
		}
	}
	if b.items, b.bytes = append(b.items, item.Bytes()), b.bytes+item.Len(); b.bytes < bulkBytes && len(b.items) < bulkItems {
		return nil
	}
	return b.flush(ctx)
}

// flush returns when the cluster has taken every item.
func (b *bulk) flush(ctx context.Context) error {
	if b.bytes = 0; len(b.items) == 0 {
		return nil
	}
	return retryWhileBusy(ctx, b.send)
}

// send makes one request, and keeps the items that must be sent again.
func (b *bulk) send(ctx context.Context) error {
	var reply struct{ Items []map[string]*refusal }
	if err := b.call(ctx, http.MethodPost, b.path+bulkPath, bytes.Join(b.items, nil), &reply); err != nil {
		return err
	}
	if len(reply.Items) != len(b.items) {
		return model.Unavailable.Errorf("OpenSearch answered for %d of %d changes", len(reply.Items), len(b.items))
	}
	var again [][]byte
	var cause *refusal
	for i, item := range reply.Items {
		for _, outcome := range item {
			switch {
			case outcome.Detail == nil:
			case outcome.Status == http.StatusConflict:
				// Only a request that we gave up on can be outdated by one of our own.
				b.giveUp()
				return errForeign
			case outcome.temporary():
				again, cause = append(again, b.items[i]), outcome
			default:
				return b.refused(outcome)
			}
		}
	}
	if b.items = again; cause != nil {
		return b.refused(cause)
	}
	return nil
}

// retryWhileBusy repeats try while the cluster refuses for a reason that will pass.
func retryWhileBusy(ctx context.Context, try func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, retryTimeout)
	defer cancel()
	for pause := minPause; ; pause = min(2*pause, maxPause) {
		err := try(limited)
		if r, ok := errors.AsType[*refusal](err); !ok || !r.temporary() {
			return err
		}
		if wait.For(limited, pause/2+rand.N(pause)) != nil {
			return errors.Join(err, ctx.Err())
		}
	}
}
