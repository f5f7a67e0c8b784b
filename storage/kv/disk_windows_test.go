package kv

import (
	"log/slog"
	"testing"
)

func TestACommitReturnsOnlyOnceItsLogIsFlushed(t *testing.T) {
	dir := t.TempDir()
	db, err := Open(dir, func() (uint64, error) { return FreeSpace(dir) }, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	flushedFirst := false
	err = db.Commit(t.Context(), Interactive, func(tx *Tx) error {
		tx.Set(NewKey(Record), []byte("value"))
		tx.OnCommit(func() { flushedFirst = db.flusher.commit > 0 && db.flusher.commit == db.LastCommit() })
		return nil
	})
	if err != nil || !flushedFirst {
		t.Errorf("the commit gives %v, and was flushed: %v", err, flushedFirst)
	}
	if logs, err := flushMappings(memTableSize); err != nil || logs != len(filesOf(dir, ".mem")) || logs == 0 {
		t.Errorf("%d mappings were flushed (%v), and the logs are %v", logs, err, filesOf(dir, ".mem"))
	}
}
