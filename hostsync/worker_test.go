package hostsync

import (
	"errors"
	"strings"
	"testing"

	"inseam/hostsync/ingest"
	"inseam/hostsync/scan"
	"inseam/hostsync/source"
	"inseam/indexer/cores"
	"inseam/storage"
	"inseam/storage/model"
)

func TestAnAskedSyncTakesOverFromTheFirstWalk(t *testing.T) {
	content := files{"a.md": "a", "b/c.md": "c"}
	f := newFixture(t, content)
	f.watch()
	turns := 2 * int64(cores.Count)
	f.must(f.walks.Acquire(t.Context(), turns)) // as if other hosts had every turn
	defer f.walks.Release(turns)
	f.host = f.add("again", f.root)
	// Even no turn is refused while someone waits for one.
	f.eventually("the first walk waits for its turn", func() bool { return !f.walks.TryAcquire(0) })
	f.sync()
	f.expect(content)
}

func TestAPassSeesTheCommitOfAJobThatItCancelled(t *testing.T) {
	f := newFixture(t, files{"a.md": "a"}, func(h *model.Host) { h.Options = map[string]string{"serial": "true"} })
	w, err := f.worker(f.host.ID)
	f.must(err)
	f.put(files{"b.md": "b"})
	// The job's commit stays on its way to the disk, behind the rest of its batch.
	onItsWay, arrive := make(chan struct{}), make(chan struct{})
	f.put(files{"z.md": "z"})
	f.once("open", "z.md", func() {
		f.must(w.queue.Batch.Submit(&ingest.Draft{}, func(*storage.Tx) error { close(onItsWay); <-arrive; return nil }, func(error) {}))
	})
	w.queue.Add([]ingest.File{{Entry: &source.Entry{Path: "b.md"}}, {Entry: &source.Entry{Path: "z.md"}}}, nil, func(string) bool { return false })
	<-onItsWay

	f.removeAll("b.md")
	f.removeAll("z.md")
	passed := make(chan error)
	go func() { passed <- w.scanner.Scan(f.Context(), scan.Requested, "") }()
	f.eventually("the jobs' end", func() bool { return f.status().Pending == 0 })
	close(arrive)
	f.must(errors.Join(<-passed, w.queue.Batch.Flush()))
	f.expect(files{"a.md": "a"})
}

func TestACredentialGivenAsAnOptionIsNamedAsOne(t *testing.T) {
	kind := source.Kind{Name: "imap", Settings: []source.Setting{{Name: "password", Secret: true}}}
	err := checkSettings(kind, map[string]string{"password": "hunter2"}, false)
	if err == nil || !strings.Contains(err.Error(), "--secret-file password=PATH") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
