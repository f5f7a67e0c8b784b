package main

import (
	"context"
	"errors"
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
	"inseam/indexer/opensearch"
	"inseam/oauth"
	"inseam/query"
	"inseam/storage"
)

// settings shape the parts of a node.
type settings struct {
	// create makes a store where there is none.
	create bool
	// padQuota is 0 for the default.
	padQuota byteSize
	// serving says that cluster is a server's choice, where nil is the embedded
	// index. Other commands use what the last server chose.
	serving bool
	cluster *opensearch.Config
}

// node is an open store and all that works on it.
type node struct {
	control.Backend
	index  *indexer.Indexer
	syncer *hostsync.Syncer
	routes api.Config

	// closers run last to first.
	closers []func() error
}

func (a *app) openNode() (_ *node, err error) {
	n := &node{Backend: control.Backend{Log: a.log}}
	defer func() {
		if err != nil {
			err = errors.Join(err, n.close())
		}
	}()
	if err := checkOwner(a.data); err != nil {
		return nil, err
	}
	if n.Store, err = storage.Open(a.data, storage.Options{Create: a.settings.create, Log: a.log}); err != nil {
		return nil, err
	}
	n.onClose(n.Store.Close)
	paceCollector()
	cores.MakeRoom()
	if n.Auth, err = oauth.New(context.Background(), n.Store, oauth.Options{Log: a.log}); err != nil {
		return nil, err
	}
	n.onClose(n.Auth.Close)

	if err := n.startIndex(a.settings); err != nil {
		return nil, err
	}
	pool := extract.NewPool(extract.Config{CacheDir: filepath.Join(a.data, "cache", "extract")})
	n.onClose(func() error { pool.Close(); return nil })
	devices := device.NewHub()
	n.syncer = hostsync.New(n.Store, pool, hostsync.Options{Log: a.log, Index: n.index, PadQuota: int64(a.settings.padQuota), Kinds: []source.Kind{devices.Kind()}})
	n.onClose(func() error { n.syncer.Close(); return nil })

	n.Ops = ops.New(ops.Config{Store: n.Store, Auth: n.Auth, Syncer: n.syncer, Index: n.index, Query: query.New(n.Store, n.index)})
	n.routes = api.Config{Store: n.Store, Ops: n.Ops, Auth: n.Auth, Devices: devices, Log: a.log, Version: buildVersion()}
	n.MCP = n.routes.MCP()
	return n, nil
}

func (a *app) openForCommand() (*control.Backend, func() error, error) {
	n, err := a.openNode()
	if err != nil {
		return nil, nil, err
	}
	return &n.Backend, n.close, nil
}

// startUpkeep starts what only a server does: keeping hosts in sync, and sweeping.
func (n *node) startUpkeep() {
	n.start(n.syncer.Run)
	n.start(func(ctx context.Context) error {
		n.Store.Maintain(ctx)
		return nil
	})
}

func (n *node) onClose(closer func() error) { n.closers = append(n.closers, closer) }

// start runs work until the node closes.
func (n *node) start(work func(context.Context) error) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	var err error
	running.Go(func() {
		if err = work(ctx); err != nil && ctx.Err() == nil {
			n.Log.Error("a part of the server stopped", "error", err)
		}
	})
	n.onClose(func() error {
		cancel()
		running.Wait()
		return err
	})
}

func (n *node) close() (err error) {
	for _, closer := range slices.Backward(n.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
