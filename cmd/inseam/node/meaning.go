package node

import (
	"context"
	"encoding/json"

	"inseam/indexer/meaning"
	"inseam/storage"
)

// Meaning is a choice of models, with the key for an embeddings server.
type Meaning struct {
	meaning.Settings
	Key string
}

// meaningChoices has what the last server chose, sealed, for the commands that run without
// one. Its key is the store's epoch, so a restored store sends no text to the original's server.
var meaningChoices = storage.NewTable[sealedChoice]("meaning")

type sealedChoice struct {
	Sealed []byte `json:"sealed"`
}

const meaningPurpose = "meaning setting"

// lastMeaning returns the last server's choice, if there is one that can be read.
func lastMeaning(store *storage.Store) (last Meaning, found bool) {
	view := store.View()
	defer view.Close()
	stored, found, err := meaningChoices.Get(view, storage.Key(store.Epoch()))
	if err != nil || !found {
		return last, false
	}
	plain, err := store.Unseal(meaningPurpose, stored.Sealed)
	found = err == nil && json.Unmarshal(plain, &last) == nil
	return last, found
}

// chooseMeaning records a server's choice. A command that has made none gets the last server's.
func chooseMeaning(store *storage.Store, c Config) (chosen Meaning, err error) {
	last, found := lastMeaning(store)
	if found && !c.Serving && c.Meaning.Encoder == "" && c.Meaning.URL == "" {
		return last, nil
	}
	chosen = c.Meaning
	if chosen.Settings, err = chosen.Resolve(); err != nil || !c.Serving || chosen == last {
		return chosen, err
	}
	plain, err := json.Marshal(chosen)
	if err != nil {
		return chosen, err
	}
	err = store.Commit(context.Background(), storage.Control, func(tx *storage.Tx) error {
		meaningChoices.Put(tx, storage.Key(store.Epoch()), sealedChoice{store.Seal(meaningPurpose, plain)})
		return nil
	})
	if err != nil {
		// A store that takes no writes still answers searches.
		c.Log.Warn("commands that run without a server will not know its models", "error", err)
	}
	return chosen, nil
}

func (n *Node) startMeaning(c Config) error {
	chosen, err := chooseMeaning(n.Store, c)
	if err != nil {
		return err
	}
	n.meaning = meaning.New(n.Store, meaning.Config{Settings: chosen.Settings, Key: chosen.Key, Log: c.Log, Unindexed: n.index.Pending, Priority: n.priority})
	n.start(n.meaning.Run)
	return nil
}
