//go:build integration

package cluster

import (
	"context"
	"flag"
	"hash/fnv"
	"io"
	"log"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"testing"

	"inseam/cmd/bench/engine"
	"inseam/indexer"
	"inseam/indexer/bleve"
	"inseam/indexer/opensearch"
	"inseam/query/searchtest"
)

// Short runs cost least with a small heap and without the optimising compiler.
const java = "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1 -XX:-UseG1GC -XX:+UseSerialGC"

var (
	nodeURL = flag.String("node", "", "the `URL` of a running OpenSearch to use, instead of starting one")
	long    = flag.Bool("long", false, "rank every query of every collection")
)

func TestMain(m *testing.M) {
	flag.Parse()
	if *nodeURL == "" {
		node, stop, err := launch(engine.Alone)
		if err == nil {
			defer stop()
			err = node.AwaitNodes(context.Background(), 1)
		}
		if err != nil {
			log.Panic(err)
		}
		*nodeURL = node.URL()
	}
	m.Run()
}

// launch starts a node in a folder that its account may enter, unlike a test's own.
func launch(settings string) (node *engine.OpenSearch, stop func(), err error) {
	dir, err := os.MkdirTemp("", "inseam-opensearch")
	if err != nil {
		return nil, nil, err
	}
	if node, err = engine.LaunchOpenSearch(context.Background(), dir, java, settings); err != nil {
		_ = os.RemoveAll(dir)
		return nil, nil, err
	}
	return node, func() { node.Process().Kill(); _ = os.RemoveAll(dir) }, nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ask makes a request of the node, which has to succeed.
func ask(t testing.TB, method, path, body string) string {
	t.Helper()
	request, err := http.NewRequest(method, *nodeURL+path, strings.NewReader(body))
	must(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s %s: %s", method, path, answer)
	}
	return strings.TrimSpace(string(answer))
}

// prefix returns the start of the names of a test's indexes, which end with it.
func prefix(t testing.TB) string {
	name := "test-" + strings.ToLower(t.Name()[len("Test"):])
	t.Cleanup(func() { ask(t, http.MethodDelete, "/"+name+"-*", "") })
	return name
}

// indexes returns the names of the indexes with a prefix.
func indexes(t testing.TB, prefix string) []string {
	return strings.Fields(ask(t, http.MethodGet, "/_cat/indices/"+prefix+"-*?h=index", ""))
}

func logger(t testing.TB) *slog.Logger { return slog.New(slog.NewTextHandler(t.Output(), nil)) }

func embedded(t testing.TB, dataDir string) indexer.Engine { return bleve.New(dataDir, logger(t)) }

// clustered makes engines that reach the node through url.
func clustered(url, prefix string, shards int) searchtest.NewEngine {
	return func(t testing.TB, dataDir string) indexer.Engine {
		store := fnv.New64a()
		_, _ = store.Write([]byte(dataDir))
		e, err := opensearch.New(opensearch.Config{URLs: []string{url}, Prefix: prefix, Shards: shards}, store.Sum64(), logger(t))
		must(t, err)
		t.Cleanup(func() { must(t, e.Close()) })
		return e
	}
}
