package opensearch

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"inseam/storage/model"
)

// The checkpoint is a document in the index, which has no id field and is in no space.
const checkpointID = "checkpoint"

var errForeign = model.Unavailable.Errorf("the OpenSearch index is not as this server left it: it was restored or altered, or a copy of the store uses it too")

// revision is how the cluster tells one write of a document from another.
type revision struct {
	SeqNo int64 `json:"_seq_no"`
	Term  int64 `json:"_primary_term"`
}

// Checkpoint first makes searchable whatever an earlier run left unrefreshed.
func (x *index) Checkpoint(ctx context.Context) ([]byte, error) {
	if err := x.refresh(ctx); err != nil {
		return nil, err
	}
	a, err := x.search(ctx, object{
		"query": object{"ids": object{"values": []string{checkpointID}}}, "docvalue_fields": []string{"checkpoint"}, "seq_no_primary_term": true,
	})
	if err != nil || len(a.Hits.Hits) == 0 {
		return nil, err
	}
	hit := a.Hits.Hits[0]
	x.saved.Store(&hit.revision)
	return []byte(strings.Join(hit.Fields.Checkpoint, "")), nil
}

// saveCheckpoint replaces only the checkpoint that we know. An index that was put
// back to an earlier state must go on from there, or the changes between are lost.
func (x *index) saveCheckpoint(ctx context.Context, checkpoint []byte) error {
	condition := "op_type=create"
	if last := x.saved.Load(); last != nil {
		condition = fmt.Sprintf("if_seq_no=%d&if_primary_term=%d", last.SeqNo, last.Term)
	}
	next := new(revision)
	err := retryWhileBusy(ctx, func(ctx context.Context) error {
		return x.call(ctx, http.MethodPut, x.path+"/_doc/"+checkpointID+"?require_alias=true&"+condition, object{"checkpoint": string(checkpoint)}, next)
	})
	if err == nil {
		x.saved.Store(next)
	} else if refusedFor(err, "version_conflict_engine_exception") {
		return errForeign
	}
	return err
}
