// Package bleve is the embedded index, on Bleve's scorch.
//
// Scorch keeps the snapshots and merges and persists the segments, which are in
// its zap format. Two things are ours, because Bleve's own are several times
// slower: a new segment is written straight from inverted postings, and
// documents are scored by BM25F over the segments' postings.
package bleve

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"

	"inseam/indexer"
	"inseam/indexer/cores"
	"inseam/storage/model"
)

// Engine keeps each network's index in a folder of its own.
type Engine struct {
	dir      string
	log      *slog.Logger
	priority *cores.Priority
}

// New returns the engine whose indexes are in the folder "index" of a data directory.
func New(dataDir string, log *slog.Logger) *Engine {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	return &Engine{dir: filepath.Join(dataDir, "index"), log: log}
}

// SetPriority makes indexing give way to searches. It is called before Open.
func (e *Engine) SetPriority(p *cores.Priority) { e.priority = p }

func (e *Engine) path(network model.NetworkID) string {
	return filepath.Join(e.dir, strconv.FormatUint(uint64(network), 10))
}

// Open implements indexer.Engine.
func (e *Engine) Open(ctx context.Context, network model.NetworkID) (indexer.Index, error) {
	if _, err := os.Stat(e.path(network)); err == nil {
		x, err := openIndex(e.path(network), e.log, e.priority)
		if err == nil {
			var checkpoint []byte
			if checkpoint, err = x.Checkpoint(ctx); checkpoint != nil {
				return x, nil
			}
			err = errors.Join(err, x.Close())
		}
		if err != nil {
			e.log.Warn("the index cannot be read, so it is rebuilt", "error", err)
		}
		if err := e.Drop(ctx, network); err != nil {
			return nil, err
		}
	}
	x, err := openIndex(e.path(network), e.log, e.priority)
	if err != nil {
		return nil, err
	}
	return x, nil
}

// Networks implements indexer.Engine.
func (e *Engine) Networks(context.Context) ([]model.NetworkID, error) {
	entries, err := os.ReadDir(e.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var networks []model.NetworkID
	for _, entry := range entries {
		if id, err := strconv.ParseUint(entry.Name(), 10, 64); err == nil {
			networks = append(networks, model.NetworkID(id))
		}
	}
	return networks, err
}

// Drop implements indexer.Engine.
func (e *Engine) Drop(_ context.Context, network model.NetworkID) error {
	return os.RemoveAll(e.path(network))
}
