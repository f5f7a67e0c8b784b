package ops

import (
	"fmt"
	"testing"

	"inseam/storage"
	"inseam/storage/model"
)

func BenchmarkListOfHalfAMillion(b *testing.B) {
	store, err := storage.Open(b.TempDir(), storage.Options{Create: true})
	if err != nil {
		b.Fatal(err)
	}
	defer store.Close()
	network := store.Directory().NetworkNamed(model.HomeNetwork).ID
	host, err := store.PutHost(b.Context(), model.Host{Network: network, Name: "big", Kind: "folder"})
	if err != nil {
		b.Fatal(err)
	}
	paths := make([]string, 500_000)
	for i := range paths {
		paths[i] = fmt.Sprintf("folder-%03d/file-%03d.txt", i/1000, i%1000)
	}
	err = storage.CommitEach(b.Context(), store, storage.Control, paths, func(tx *storage.Tx, path string) error {
		return tx.PutRecord(&model.Record{Host: host.ID, Path: path, Reason: "no-text"})
	})
	if err != nil {
		b.Fatal(err)
	}
	service := New(Config{Store: store})
	caller := Caller{Access: &model.Access{Network: network, Hosts: map[model.HostID]model.Scopes{host.ID: model.Search}}}
	for name, in := range map[string]ListInput{
		"first page":  {},
		"late page":   {After: "big/folder-490/", Limit: 1000},
		"500 folders": {Prefix: "big/", Shallow: true, Limit: 1000},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if page, err := service.Finder.List(b.Context(), caller, in); err != nil || len(page.Entries)+len(page.Folders) < 100 {
					b.Fatal(page, err)
				}
			}
		})
	}
}
