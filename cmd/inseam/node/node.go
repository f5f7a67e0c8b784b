// Package node wires the parts of inseam together around one open store.
package node

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"inseam/api"
	"inseam/api/control"
	"inseam/api/ops"
	"inseam/hostsync"
	"inseam/hostsync/kinds/device"
	"inseam/hostsync/source"
	"inseam/indexer"
	"inseam/indexer/cores"
	"inseam/indexer/extract"
	"inseam/indexer/meaning"
	"inseam/indexer/opensearch"
	"inseam/oauth"
	"inseam/query"
	"inseam/storage"
)

// Config shapes a node.
type Config struct {
	// Data is the data directory, in which Create makes a store if there is none.
	Data    string
	Create  bool
	Log     *slog.Logger
	Version string
	// PadQuota is 0 for the default.
	PadQuota int64
	// Serving says that Cluster is a server's choice, where nil is the embedded
	// index. Other commands use what the last server chose.
	Serving bool
	Cluster *opensearch.Config
	// Meaning is likewise the last server's for a command that names no model.
	Meaning Meaning
}

// Node is an open store and all that works on it.
type Node struct {
	control.Backend
	index   *indexer.Indexer
	meaning *meaning.Index
	syncer  *hostsync.Syncer
	routes  api.Config
	// priority is shared by searches, syncing, indexing and embedding.
	priority *cores.Priority

	// closers run last to first.
	closers []func() error
}

// Open opens the store and starts the indexer. Hosts sync only when asked, until Serve.
func Open(c Config) (_ *Node, err error) {
	n := &Node{Backend: control.Backend{Log: c.Log}, priority: cores.NewPriority()}
	defer func() {
		if err != nil {
			err = errors.Join(err, n.Close())
		}
	}()
	if err := CheckOwner(c.Data); err != nil {
		return nil, err
	}
	if n.Store, err = storage.Open(c.Data, storage.Options{Create: c.Create, Log: c.Log}); err != nil {
		return nil, err
	}
	n.OnClose(n.Store.Close)
	paceCollector()
	cores.MakeRoom()
	if n.Auth, err = oauth.New(context.Background(), n.Store, oauth.Options{Log: c.Log}); err != nil {
		return nil, err
	}
	n.OnClose(n.Auth.Close)

	pool := extract.NewPool(extract.Config{CacheDir: filepath.Join(c.Data, "cache", "extract")})
	n.OnClose(func() error { pool.Close(); return nil })
	dropIndex := func() error { return os.RemoveAll(filepath.Join(n.Store.Dir(), "index")) }
	if err := hostsync.FinishMasking(context.Background(), n.Store, pool, c.Log, dropIndex); err != nil {
		return nil, err
	}
	if err := hostsync.AddFields(context.Background(), n.Store); err != nil {
		return nil, err
	}
	if err := n.startIndex(c); err != nil {
		return nil, err
	}
	if err := n.startMeaning(c); err != nil {
		return nil, err
	}
	devices := device.NewHub()
	n.syncer = hostsync.New(n.Store, pool, hostsync.Options{
		Log: c.Log, Index: n.index, Priority: n.priority, PadQuota: c.PadQuota, Kinds: []source.Kind{devices.Kind()},
	})
	n.OnClose(func() error { n.syncer.Close(); return nil })

	searcher := query.New(n.Store, n.index)
	searcher.SetMeaning(n.meaning)
	searcher.SetPriority(n.priority)
	n.Ops = ops.New(ops.Config{Store: n.Store, Auth: n.Auth, Syncer: n.syncer, Index: n.index, Pool: pool, Meaning: n.meaning, Query: searcher})
	n.routes = api.Config{Store: n.Store, Ops: n.Ops, Auth: n.Auth, Devices: devices, Log: c.Log, Version: c.Version}
	n.MCP = n.routes.MCP()
	return n, nil
}

// OnClose adds a step to Close.
func (n *Node) OnClose(closer func() error) { n.closers = append(n.closers, closer) }

// start runs work until the node closes.
func (n *Node) start(work func(context.Context) error) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	var err error
	running.Go(func() {
		if err = work(ctx); err != nil && ctx.Err() == nil {
			n.Log.Error("a part of the server stopped", "error", err)
		}
	})
	n.OnClose(func() error {
		cancel()
		running.Wait()
		return err
	})
}

// Close stops all work and closes the store.
func (n *Node) Close() (err error) {
	for _, closer := range slices.Backward(n.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
