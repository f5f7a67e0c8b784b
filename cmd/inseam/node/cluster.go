package node

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"inseam/indexer"
	"inseam/indexer/bleve"
	"inseam/indexer/opensearch"
	"inseam/storage"
)

// clusterUse is what the last server chose, for the commands that run without one.
type clusterUse struct {
	// Config is sealed.
	Config []byte `json:"config"`
	// Dir is where the store was. A copy of its files that took up the same
	// indexes would put them back to its own state, or delete them.
	Dir string `json:"dir"`
	// Leaving says that the index is moving back from the cluster.
	Leaving bool `json:"leaving,omitempty"`
}

// Its key is the store's epoch, so a restored store keeps away from the original's cluster.
var clusterUses = storage.NewTable[clusterUse]("opensearch")

const clusterPurpose = "OpenSearch setting"

// chooseCluster records a server's choice, and returns the cluster in use, if any.
func chooseCluster(store *storage.Store, s Config) (use clusterUse, err error) {
	key := storage.Key(store.Epoch())
	view := store.View()
	use, _, err = clusterUses.Get(view, key)
	view.Close()
	if !isSameDir(use.Dir, store.Dir()) {
		use = clusterUse{}
	}
	if err != nil || !s.Serving || use.Config == nil && s.Cluster == nil {
		return use, err
	}
	use.Leaving = s.Cluster == nil
	if !use.Leaving {
		plain, err := json.Marshal(s.Cluster)
		if err != nil {
			return use, err
		}
		use.Config = store.Seal(clusterPurpose, plain)
	}
	if use.Dir, err = filepath.Abs(store.Dir()); err != nil {
		return use, err
	}
	return use, store.Commit(context.Background(), storage.Control, func(tx *storage.Tx) error {
		clusterUses.Put(tx, key, use)
		return nil
	})
}

func isSameDir(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

func (n *Node) openCluster(sealed []byte) (*opensearch.Engine, error) {
	plain, err := n.Store.Unseal(clusterPurpose, sealed)
	if err != nil {
		return nil, err
	}
	var config opensearch.Config
	if err := json.Unmarshal(plain, &config); err != nil {
		return nil, err
	}
	return opensearch.New(config, n.Store.Epoch(), n.Log)
}

// startIndex runs the indexer on the chosen engine, while the other hands over.
func (n *Node) startIndex(s Config) error {
	use, err := chooseCluster(n.Store, s)
	if err != nil {
		return err
	}
	embedded := bleve.New(n.Store.Dir(), n.Log)
	embedded.SetPriority(n.priority)
	if use.Config == nil {
		n.index = indexer.New(n.Store, embedded, n.Log)
		n.start(n.index.Run)
		return nil
	}
	cluster, err := n.openCluster(use.Config)
	if err != nil {
		return err
	}
	n.OnClose(cluster.Close)
	if use.Leaving {
		n.switchIndex(cluster, embedded, func(ctx context.Context, undropped error) error {
			return n.forgetCluster(ctx, cluster, undropped)
		})
		return nil
	}
	n.switchIndex(embedded, cluster, func(_ context.Context, undropped error) error {
		n.Log.Info("the index is on OpenSearch")
		return undropped
	})
	return nil
}

// switchIndex calls done once the new engine answers, with the error in dropping the old indexes.
func (n *Node) switchIndex(from, to indexer.Engine, done func(ctx context.Context, undropped error) error) {
	n.index = indexer.New(n.Store, to, n.Log)
	handOver := n.index.Replace(from)
	n.start(func(ctx context.Context) error {
		err := handOver(ctx)
		if ctx.Err() == nil {
			err = done(ctx, err)
		}
		if err != nil && ctx.Err() == nil {
			n.Log.Warn("the switch of the index is unfinished, and goes on at the next start", "error", err)
		}
		return nil
	})
	n.start(n.index.Run)
}

// forgetCluster does not wait for a cluster that cannot be reached, which may be gone for good.
func (n *Node) forgetCluster(ctx context.Context, cluster *opensearch.Engine, undropped error) error {
	if undropped != nil {
		n.Log.Warn("indexes may be left on OpenSearch; delete them there", "indexes", cluster.Pattern(), "error", undropped)
	}
	err := n.Store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
		clusterUses.Delete(tx, storage.Key(n.Store.Epoch()))
		return nil
	})
	if err == nil {
		n.Log.Info("the index has left OpenSearch")
	}
	return err
}
