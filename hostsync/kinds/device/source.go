package device

import (
	"context"
	"io"
	"slices"
	"time"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// arrivalWait is how long a new source's listing waits for its device, so that a
// host that was just added, or whose server just started, is not called off.
const arrivalWait = 2 * time.Second

// linked is the source of one linked folder, whichever connection it has now.
type linked struct {
	hub      *Hub
	host     model.HostID
	expected time.Time
}

// Traits has no CheapStat, so that a read never waits for a laptop that fell asleep.
func (l *linked) Traits() source.Traits {
	return source.Traits{Parallel: 8, Rescan: 5 * time.Minute, Filtered: true}
}

func (l *linked) Close() error { return nil }

func (l *linked) Watch(changed func(path string)) (stop func()) {
	return l.hub.watch(l.host, changed)
}

func (l *linked) start(c *call) *call {
	s, _ := l.hub.session(l.host)
	return s.start(c)
}

func (l *linked) awaitArrival(ctx context.Context) {
	ctx, cancel := context.WithDeadline(ctx, l.expected)
	defer cancel()
	for s, arrival := l.hub.session(l.host); s == nil && ctx.Err() == nil; s, arrival = l.hub.session(l.host) {
		select {
		case <-arrival:
		case <-ctx.Done():
		}
	}
}

func (l *linked) List(ctx context.Context, req source.Request) (source.Listing, error) {
	l.awaitArrival(ctx)
	if req.Under == nil || len(req.Under) > maxUnder {
		req.Under = []string{""}
	}
	var listing source.Listing
	folders := newTreeReader()
	c := &call{request: request{op: opList, under: req.Under, mark: req.Since}, part: folders.read, result: func(d *decoder) {
		listing = d.summary()
		d.require(!listing.Unchanged || req.Since != "", "a listing is unchanged since nothing")
	}}
	if err := l.start(c).wait(ctx); err != nil {
		return source.Listing{}, err
	}
	listing.ReadDir = folders.tree.readDir
	return listing, nil
}

func (l *linked) Excluded(ctx context.Context, paths []string) ([]string, error) {
	var excluded []string
	for some := range slices.Chunk(paths, maxUnder) {
		named := make([]bool, len(some))
		c := &call{request: request{op: opExcluded, under: some}, result: func(d *decoder) {
			for i := range named {
				named[i] = d.flag()
			}
		}}
		if err := l.start(c).wait(ctx); err != nil {
			return nil, err
		}
		for i, path := range some {
			if named[i] {
				excluded = append(excluded, path)
			}
		}
	}
	return excluded, nil
}

// describe makes a call whose result is the entry at path.
func (l *linked) describe(ctx context.Context, path string, r request) (source.Entry, error) {
	var e source.Entry
	c := &call{request: r, result: func(d *decoder) {
		e = d.entry(path)
		d.require(r.op == opStat || e.Version != "", "a change gave no file")
	}}
	if err := l.start(c).wait(ctx); err != nil {
		return source.Entry{}, err
	}
	return e, nil
}

func (l *linked) Stat(ctx context.Context, path string) (source.Entry, error) {
	return l.describe(ctx, path, request{op: opStat, path: path})
}

func (l *linked) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	f := &file{source: l, path: path}
	f.ask(opOpen, chunkSize, false)
	return f.open(ctx)
}

func (l *linked) Prefetch(e source.Entry) source.Opener {
	f := &file{source: l, path: e.Path}
	// One byte more than it has shows that the file ends there.
	f.ask(opOpen, min(e.Size+1, chunkSize), true)
	return f.open
}

func (l *linked) Write(ctx context.Context, path string, data []byte, version string) (source.Entry, error) {
	return l.describe(ctx, path, request{op: opWrite, path: path, data: data, mark: version})
}

func (l *linked) Move(ctx context.Context, from, to, version string) (source.Entry, error) {
	return l.describe(ctx, to, request{op: opMove, path: from, to: to, mark: version})
}

func (l *linked) Remove(ctx context.Context, path, version string) error {
	return l.start(&call{request: request{op: opRemove, path: path, mark: version}}).wait(ctx)
}

func (l *linked) Tidy(ctx context.Context, path string) error {
	return l.start(&call{request: request{op: opTidy, path: path}}).wait(ctx)
}

func (l *linked) Append(ctx context.Context, path string, data []byte, version string) (source.Entry, error) {
	return l.describe(ctx, path, request{op: opAppend, path: path, data: data, mark: version})
}

func (l *linked) Metadata(ctx context.Context, path string) (source.Metadata, error) {
	var m source.Metadata
	c := &call{request: request{op: opMetadata, path: path}, result: func(d *decoder) {
		var valid bool
		m, valid = source.DecodeMetadata(d.text(source.MaxMetadata))
		d.require(valid, "a file's metadata is not valid")
	}}
	if err := l.start(c).wait(ctx); err != nil {
		return source.Metadata{}, err
	}
	return m, nil
}

func (l *linked) Restore(ctx context.Context, path string, data []byte, version string, was source.Metadata) (source.Entry, error) {
	return l.describe(ctx, path, request{op: opRestore, path: path, data: data, mark: version, metadata: was.Encode()})
}

func (l *linked) MoveFolder(ctx context.Context, from, to string) error {
	return l.start(&call{request: request{op: opMoveFolder, path: from, to: to}}).wait(ctx)
}

func (l *linked) RemoveFolder(ctx context.Context, dir string) error {
	return l.start(&call{request: request{op: opRemoveFolder, path: dir}}).wait(ctx)
}
