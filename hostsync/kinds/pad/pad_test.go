package pad

import (
	"testing"

	"inseam/hostsync/source"
	"inseam/hostsync/sourcetest"
	"inseam/storage"
	"inseam/storage/model"
)

func TestConformance(t *testing.T) {
	sourcetest.Run(t, func(t *testing.T) sourcetest.Host {
		store, err := storage.Open(t.TempDir(), storage.Options{Create: true})
		sourcetest.Must(t, err)
		t.Cleanup(func() { sourcetest.Must(t, store.Close()) })
		directory := store.Directory()
		pad := New(store, directory.HostNamed(directory.Networks()[0].ID, model.Pad))
		version := func(path string) string {
			e, _ := pad.Stat(t.Context(), path)
			return e.Version
		}
		return sourcetest.Host{
			Source: pad,
			Put: func(files sourcetest.Files) {
				for name, data := range files {
					_, err := pad.Write(t.Context(), source.Escape(name), []byte(data), version(source.Escape(name)))
					sourcetest.Must(t, err)
				}
			},
			Remove: func(path string) { sourcetest.Must(t, pad.Remove(t.Context(), path, version(path))) },
		}
	}, sourcetest.Allowances{NoModes: true})
}
