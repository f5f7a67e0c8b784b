package hostsync

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"inseam/hostsync/source"
	"inseam/storage"
	"inseam/storage/model"
)

func TestARefusedCredentialIsRetriedOnlySlowly(t *testing.T) {
	f := newFixture(t, files{"a.md": "a"})
	for _, c := range []struct {
		failure model.ErrorKind
		local   bool
		want    []time.Duration
	}{
		{model.Forbidden, false, []time.Duration{lastRemoteRetry, lastRemoteRetry}},
		{model.Unavailable, false, []time.Duration{firstRetry, 2 * firstRetry}},
		{model.Forbidden, true, []time.Duration{firstRetry, 2 * firstRetry}},
	} {
		w := f.newWorker(f.host)
		f.must(w.src.Close())
		w.src, w.traits = unopened{c.failure.Errorf("the server says no")}, source.Traits{Parallel: 1, CheapStat: c.local}
		var got []time.Duration
		for range c.want {
			if w.pass(f.Context(), unattended, "") == nil {
				t.Fatal("the pass succeeded")
			}
			got = append(got, w.nextRetry())
		}
		w.cancel()
		if !slices.Equal(got, c.want) {
			t.Errorf("%v, local %t: waits %v, want %v", c.failure, c.local, got, c.want)
		}
	}
}

func TestAnAskedSyncTakesOverFromTheFirstWalk(t *testing.T) {
	content := files{"a.md": "a", "b/c.md": "c"}
	f := newFixture(t, content)
	f.watch()
	walks := f.shares.walks
	f.must(walks.free.Acquire(t.Context(), walks.size)) // as if other hosts had every turn
	defer walks.free.Release(walks.size)
	f.host = f.add("again", f.root)
	w, err := f.worker(f.host.ID)
	f.must(err)
	f.eventually("the first walk waits for its turn", func() bool { return w.firstLook.Load() != nil })
	f.sync()
	f.expect(content)
}

func TestAPassSeesTheCommitOfAJobThatItCancelled(t *testing.T) {
	f := newFixture(t, files{"a.md": "a"})
	w, err := f.worker(f.host.ID)
	f.must(err)
	f.put(files{"b.md": "b"})
	j := &job{entry: &source.Entry{Path: "b.md"}, started: true}
	w.mu.Lock()
	w.jobs, w.empty = map[string]*job{"b.md": j}, make(chan struct{})
	w.queued.add(false, 1)
	w.mu.Unlock()
	// The job's commit stays on its way to the disk, behind the rest of its batch.
	onItsWay, arrive := make(chan struct{}), make(chan struct{})
	w.batch.mu.Lock()
	w.batch.timer = time.NewTimer(time.Hour)
	w.batch.mu.Unlock()
	f.must(w.runJob(j))
	f.must(w.submit(&draft{}, func(*storage.Tx) error { close(onItsWay); <-arrive; return nil }, nil))
	go func() { _ = w.flush() }()
	<-onItsWay

	f.removeAll("b.md")
	passed := make(chan error)
	go func() { passed <- w.pass(f.Context(), asked, "") }()
	f.eventually("the job's end", func() bool { return !w.stillQueued(j) })
	close(arrive)
	f.must(errors.Join(<-passed, w.flush()))
	f.expect(files{"a.md": "a"})
}

func TestACredentialGivenAsAnOptionIsNamedAsOne(t *testing.T) {
	kind := source.Kind{Name: "imap", Settings: []source.Setting{{Name: "password", Secret: true}}}
	err := checkSettings(kind, map[string]string{"password": "hunter2"}, false)
	if err == nil || !strings.Contains(err.Error(), "--secret-file password=PATH") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
