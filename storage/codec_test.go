package storage

import (
	"testing"
	"time"

	"inseam/storage/codec"
	"inseam/storage/model"
)

func FuzzRecordCodec(f *testing.F) {
	f.Add(codec.Encode(&Version{Record: model.Record{ID: 7, Path: "a/b", Size: -1, Modified: time.Unix(-1e10, 5), Partial: true, Fields: "a\x00b\x00"}, By: "agent", Metadata: "m"}))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second Version
		if codec.Decode(data, &first) != nil {
			return
		}
		if err := codec.Decode(codec.Encode(&first), &second); err != nil || first != second {
			t.Errorf("%+v comes back as %+v (%v)", first, second, err)
		}
	})
}
