// Package opensearch keeps the indexes on an OpenSearch cluster.
//
// The cluster holds no text. It gets the terms of each document and its passages, already analysed and
// counted, and scores them by the formula of indexer.Model. Its own word
// statistics cover a whole network, so they are never used: every figure in a
// score is counted over the spaces that are being searched.
package opensearch

import (
	"context"
	_ "embed"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"strings"

	"inseam/indexer"
	"inseam/indexer/passage"
	"inseam/storage/model"
)

// definition is an index's settings and mappings. A new field takes a new
// indexer.Version, and is added to the indexes that exist. A search is many small ones, which cost
// less where each keeps to one thread.
//
//go:embed index.json
var definition string

//go:embed mappings.json
var mappings []byte

// Requests go to an alias, because a write to a missing index would make one,
// without our mappings. The index has the alias's name and this ending.
const indexEnding = "-index"

// Engine keeps each network's index under a name of its own.
type Engine struct {
	*client
	config Config
	prefix string
}

// New returns the engine for one store, which it tells from others on the cluster
// by the number store. It does not wait for the cluster. The caller closes it.
func New(config Config, store uint64, log *slog.Logger) (*Engine, error) {
	c, err := newClient(config, log)
	if err != nil {
		return nil, err
	}
	return &Engine{client: c, config: config, prefix: fmt.Sprintf("%s-%016x-", config.Prefix, store)}, nil
}

// Pattern matches the names of the engine's indexes.
func (e *Engine) Pattern() string { return e.prefix + "*" }

func (e *Engine) alias(network model.NetworkID) string {
	return e.prefix + strconv.FormatUint(uint64(network), 10)
}

// Open implements indexer.Engine.
func (e *Engine) Open(ctx context.Context, network model.NetworkID) (indexer.Index, error) {
	alias := e.alias(network)
	settings := object{"number_of_replicas": e.config.Replicas, "mapping.nested_objects.limit": passage.MaxCount + 1}
	err := e.call(ctx, http.MethodPut, "/"+alias+"/_settings", settings, nil)
	if isMissing(err) {
		body := fmt.Appendf(nil, definition, alias, e.config.Shards, e.config.Replicas, passage.MaxCount+1, mappings)
		err = e.call(ctx, http.MethodPut, "/"+alias+indexEnding, body, nil)
	} else if err == nil {
		err = e.call(ctx, http.MethodPut, "/"+alias+"/_mapping", mappings, nil)
	}
	if err != nil {
		return nil, err
	}
	return &index{client: e.client, path: "/" + alias, lost: make(chan struct{})}, nil
}

// Networks implements indexer.Engine.
func (e *Engine) Networks(ctx context.Context) (networks []model.NetworkID, err error) {
	var indexes map[string]struct{}
	err = e.call(ctx, http.MethodGet, "/"+e.Pattern()+"/_alias", nil, &indexes)
	for name := range indexes {
		if id, err := strconv.ParseUint(strings.TrimSuffix(strings.TrimPrefix(name, e.prefix), indexEnding), 10, 64); err == nil {
			networks = append(networks, model.NetworkID(id))
		}
	}
	return networks, err
}

// Drop implements indexer.Engine.
func (e *Engine) Drop(ctx context.Context, network model.NetworkID) error {
	if err := e.call(ctx, http.MethodDelete, "/"+e.alias(network)+indexEnding, nil, nil); !isMissing(err) {
		return err
	}
	return nil
}
