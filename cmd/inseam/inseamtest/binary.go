// Package inseamtest runs the built binary for tests: its commands, a server
// that can be stopped, killed and started again, and that server's tools.
//
//	site := inseamtest.New(t)
//	server := site.Serve(inseamtest.Folder(t, "notes", map[string]string{"a.md": "hello"}))
//	site.Must("host", "sync", "notes")
//	agent := server.Agent("test", "--scopes", "search,read")
//	hits := agent.Must("search", inseamtest.Args{"q": "hello"}).Strings("hits.*.address")
//
// Every helper fails the test where it cannot do its job, and all that was
// started ends with the test.
package inseamtest

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Binary returns the path of the program, which is built once, and under the
// race detector if the test is. INSEAM_TEST_BINARY names one to use in its place.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Root is the directory of the module's source.
func Root() string {
	dir := startDir
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// startDir is the folder of the package under test, where go test starts it.
var startDir, _ = os.Getwd()

// The path is the same for every test package of one checkout, so that only the
// first of them has to link.
var binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("INSEAM_TEST_BINARY"); path != "" {
		return path, nil
	}
	flags := []string{"build", "-buildvcs=false", "-ldflags=-s -w"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		flags = append(flags, "-race")
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	dir := filepath.Join(cache, "inseamtest", fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, Root(), flags))))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	path := filepath.Join(dir, "inseam")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	if err := noteSource(); err != nil {
		return "", err
	}
	build := exec.Command("go", append(flags, "-o", path, "./cmd/inseam")...)
	build.Dir = Root()
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build inseam: %w\n%s", err, output)
	}
	return path, nil
})

// noteSource lists the source's folders. go test reuses a result until something that the
// test itself has read changes, and knows nothing of what the build reads.
func noteSource() error {
	return filepath.WalkDir(Root(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != Root() && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
}
