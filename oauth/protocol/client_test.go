package protocol

import (
	"strconv"
	"testing"

	"inseam/oauth/internal/rows"
	"inseam/storage"
)

func TestUnusedRegistrationsAreBounded(t *testing.T) {
	store, err := storage.Open(t.TempDir(), storage.Options{Create: true})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	added := 0
	err = storage.CommitEach(t.Context(), store, storage.Control, make([]int, maxUnused+7), func(tx *storage.Tx, _ int) error {
		added++
		return addClient(tx, &client{ID: strconv.Itoa(added), Created: tx.Now(), Approved: added == 1})
	})
	v := store.View()
	defer v.Close()
	kept, _ := rows.Collect(v, clientTable, "", func(client) bool { return true })
	_, approved, _ := clientTable.Get(v, "1")
	_, unused, _ := clientTable.Get(v, "2")
	if err != nil || len(kept) != maxUnused+1 || !approved || unused {
		t.Errorf("%d are kept (%v); the approved one: %v, the oldest unused one: %v", len(kept), err, approved, unused)
	}
}
