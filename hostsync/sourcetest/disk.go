package sourcetest

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"inseam/hostsync/source"
)

// OnDisk returns the Host for a source whose root is dir on this machine.
func OnDisk(t *testing.T, src source.Source, dir string) Host {
	return Host{
		Source: src,
		Dir:    dir,
		Put: func(files Files) {
			for name, data := range files {
				file := filepath.Join(dir, name)
				Must(t, os.MkdirAll(filepath.Dir(file), 0o777))
				Must(t, os.WriteFile(file, []byte(data), 0o666))
			}
		},
		Remove: func(name string) { Must(t, os.Remove(filepath.Join(dir, name))) },
		LoseRoot: func() {
			// Windows refuses for the moment in which the source still has the folder open.
			err := os.Rename(dir, dir+"-lost")
			for end := time.Now().Add(10 * time.Second); err != nil && time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
				err = os.Rename(dir, dir+"-lost")
			}
			Must(t, err)
			t.Cleanup(func() { _ = os.RemoveAll(dir + "-lost") })
		},
	}
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
