package storage

import (
	"testing"
	"time"

	"inseam/storage/model"
)

func FuzzRecordCodec(f *testing.F) {
	f.Add(encode(&Version{Record: model.Record{ID: 7, Path: "a/b", Size: -1, Modified: time.Unix(-1e10, 5), Partial: true, Fields: "a\x00b\x00"}, By: "agent", Metadata: "m"}))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second Version
		if decode(data, &first) != nil {
			return
		}
		if err := decode(encode(&first), &second); err != nil || first != second {
			t.Errorf("%+v comes back as %+v (%v)", first, second, err)
		}
	})
}
