package indexer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"inseam/storage"
	"inseam/storage/model"
)

const maxFaults = 100

// Verify checks a network's index against the catalog and describes, one to a
// line, what differs. Reindex mends it. Records that change meanwhile are passed over.
func (x *Indexer) Verify(ctx context.Context, network model.NetworkID) (faults []string, err error) {
	f := x.follower(network)
	view := x.store.View()
	defer view.Close()
	head, err := view.Head(network)
	if err != nil {
		return nil, err
	}
	if err := f.reach(ctx, head); err != nil {
		return nil, err
	}
	index, release, err := f.acquire()
	if err != nil {
		return nil, err
	}
	defer release()
	differences, err := f.compare(ctx, index, view)
	if err != nil {
		return nil, err
	}
	later := x.store.View()
	defer later.Close()
	err = later.Changes(network, head, func(change storage.Change) bool { delete(differences, change.Record); return true })
	faults = slices.Sorted(maps.Values(differences))
	if len(faults) > maxFaults {
		faults = append(faults[:maxFaults], fmt.Sprintf("and %d more faults in the index", len(faults)-maxFaults))
	}
	return faults, err
}

// compare describes each record that the index does not have as the view does.
func (f *follower) compare(ctx context.Context, index Index, view *storage.View) (map[model.RecordID]string, error) {
	stamps, err := index.Stamps(ctx)
	if err != nil {
		return nil, err
	}
	directory := f.store.Directory()
	differences := map[model.RecordID]string{}
	err = view.Records(f.network, 0, func(r *model.Record) bool {
		indexed, present := stamps[r.ID]
		delete(stamps, r.ID)
		switch {
		case directory.Host(r.Host) == nil: // about to be swept
		case !present:
			differences[r.ID] = "the index lacks " + directory.Address(r.Host, r.Path)
		case indexed != Stamp(r):
			differences[r.ID] = "the index has an old state of " + directory.Address(r.Host, r.Path)
		}
		return ctx.Err() == nil
	})
	if err != nil || ctx.Err() != nil {
		return nil, cmp.Or(err, ctx.Err())
	}
	for id := range stamps {
		differences[id] = fmt.Sprintf("the index has record %d, which the catalog lacks", id)
	}
	return differences, nil
}
