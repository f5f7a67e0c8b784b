package ops

import (
	"context"

	"inseam/storage"
	"inseam/storage/model"
)

// Upkeep spans every network, and is for the operator alone.
type Upkeep struct{ *core }

// Ready says why searches cannot be answered now, if so.
func (s *Upkeep) Ready(ctx context.Context) error {
	return s.eachNetwork(func(network model.NetworkID) error {
		view, err := s.index.View(ctx, network, nil)
		if err == nil {
			view.Close()
		}
		return err
	})
}

// Verify checks the store, and each index against it.
func (s *Upkeep) Verify(ctx context.Context) (*storage.Report, error) {
	report, err := s.store.Verify(ctx)
	if err != nil || report.Damaged {
		return report, err
	}
	return report, s.eachNetwork(func(network model.NetworkID) error {
		faults, err := s.index.Verify(ctx, network)
		report.Faults = append(report.Faults, faults...)
		return err
	})
}

// Reindex builds every index afresh.
func (s *Upkeep) Reindex(ctx context.Context) error {
	return s.eachNetwork(func(network model.NetworkID) error { return s.index.Reindex(ctx, network) })
}

// AwaitIndex returns when all that is stored is searchable.
func (s *Upkeep) AwaitIndex(ctx context.Context) error {
	return s.eachNetwork(func(network model.NetworkID) error {
		head, _ := s.store.Head(network)
		return s.index.Wait(ctx, network, head)
	})
}

// Totals counts hosts by state, and their documents.
func (s *Upkeep) Totals() (states map[string]int, documents Counts) {
	states = map[string]int{"syncing": 0, "online": 0, "offline": 0, "held": 0, "error": 0}
	directory := s.store.Directory()
	for _, network := range directory.Networks() {
		unindexed := s.index.Pending(network.ID)
		for _, h := range directory.Hosts(network.ID) {
			info := s.describeHost(h, []model.Space{{Host: h.ID}}, unindexed)
			states[info.State]++
			documents.add(info.Counts)
		}
	}
	return states, documents
}

func (s *Upkeep) eachNetwork(do func(model.NetworkID) error) error {
	for _, network := range s.store.Directory().Networks() {
		if err := do(network.ID); err != nil {
			return err
		}
	}
	return nil
}
