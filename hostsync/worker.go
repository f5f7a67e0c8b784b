package hostsync

import (
	"context"
	"path/filepath"
	"sync"

	"inseam/hostsync/exclude"
	"inseam/hostsync/ingest"
	"inseam/hostsync/kinds/folder"
	"inseam/hostsync/live"
	"inseam/hostsync/scan"
	"inseam/hostsync/schedule"
	"inseam/hostsync/source"
	"inseam/hostsync/status"
	"inseam/hostsync/write"
	"inseam/storage/model"
)

// worker joins the stages of one host, under the settings that it had then.
type worker struct {
	host     *live.Host
	tracker  *status.Tracker
	schedule *schedule.Schedule
	scanner  *scan.Scanner
	queue    *ingest.Queue
	writer   *write.Writer
	fetcher  *write.Fetcher
	upkeep   upkeep

	starting, stopping sync.Once
	// watches has the function that stops each.
	watches []func()
	// stopped is closed when another worker can take this one's place.
	stopped chan struct{}
}

func (s *Syncer) newWorker(settings *model.Host) *worker {
	host := live.New(settings, s.store, s.log)
	var err error
	if host.Rules, err = s.sources.rules(settings); err == nil {
		host.Source, err = s.sources.open(settings, s.sources.cacheDir(host.ID), s.sources.pinner(host))
	}
	if err != nil {
		host.Source = unopened{err}
		host.Rules, _ = exclude.New(nil, nil) // Only patterns can be wrong.
	}
	host.Traits = host.Source.Traits()
	host.Traits.Parallel = max(host.Traits.Parallel, 1)

	w := &worker{host: host, tracker: status.Load(host), stopped: make(chan struct{})}
	reader := ingest.NewReader(host, s.shared)
	w.schedule = schedule.New(host, w.tracker)
	w.queue = ingest.NewQueue(reader, w.tracker, w.schedule)
	w.scanner = scan.New(host, w.tracker, w.schedule, w.queue, s.walks, func(ctx context.Context) []string { return w.writer.Recover(ctx) })
	w.writer = write.New(host, w.tracker, w.schedule, w.scanner, reader)
	w.fetcher = write.NewFetcher(w.writer)
	return w
}

// rules opens a host's exclusion rules, whose history lies beside its cache.
func (s *sources) rules(host *model.Host) (*exclude.Rules, error) {
	dir := ""
	if host.Kind == folder.Kind.Name {
		dir = host.Location
	}
	return exclude.Open(host.Include, host.Exclude, dir, filepath.Join(s.cacheDir(host.ID), exclude.HistoryFile))
}

// start makes the worker sync by itself.
func (w *worker) start() {
	w.starting.Do(func() {
		leave := w.host.Enter()
		if leave == nil {
			return
		}
		defer leave()
		if watcher, ok := w.host.Source.(source.Watcher); ok {
			w.watches = append(w.watches, watcher.Watch(w.schedule.Mark))
		}
		w.watches = append(w.watches, w.host.Rules.WatchOuter(func() { w.schedule.Mark("") }))
		w.schedule.Start(func() { w.afterScan(w.scanner.Scan(w.host.Ctx, scan.Background)) })
	})
}

// stop ends a worker, and returns once it has.
func (s *Syncer) stop(w *worker) {
	w.stopping.Do(func() {
		w.host.Stop()
		for _, stop := range w.watches {
			stop()
		}
		w.schedule.Stop()
		err := w.host.Source.Close()
		if s.store.Directory().Host(w.host.ID) != nil {
			w.tracker.Save(true)
		} else {
			err = s.forgetHost(context.Background(), w.host.ID)
		}
		if err != nil {
			w.host.Log.Debug("a host did not close cleanly", "error", err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.workers[w.host.ID] == w {
			delete(s.workers, w.host.ID)
		}
		close(w.stopped)
	})
}

func (w *worker) status() status.Status {
	_, scanning := w.schedule.Pending()
	now := w.tracker.Status(scanning)
	if paced, ok := w.host.Source.(source.Paced); ok && (now.State == status.Online || now.State == status.Syncing) {
		if reason := paced.Throttled(); reason != "" {
			now.State, now.Reason = status.Syncing, reason
		}
	}
	return now
}
