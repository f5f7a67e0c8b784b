//go:build integration

package cluster

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/proc"
	"inseam/cmd/inseam/inseamtest"
)

const member = `node.name: n%d
transport.port: %s
discovery.seed_hosts: [%s]
cluster.initial_cluster_manager_nodes: [n0, n1, n2]
`

func threeNodes(t *testing.T) (nodes []*engine.OpenSearch) {
	seeds := make([]string, 3)
	for i := range seeds {
		var err error
		seeds[i], err = proc.FreeAddress()
		must(t, err)
	}
	for i, seed := range seeds {
		node, stop, err := launch(fmt.Sprintf(member, i, strings.TrimPrefix(seed, "127.0.0.1:"), strings.Join(seeds, ", ")))
		must(t, err)
		t.Cleanup(stop)
		nodes = append(nodes, node)
	}
	// The others would wait for ever for a node that has ended.
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	for _, node := range nodes {
		must(t, node.AwaitNodes(ctx, len(nodes)))
	}
	return nodes
}

func TestKillingOneOfThreeNodesLosesNothing(t *testing.T) {
	const count = 12000
	files := map[string]string{}
	for i := range count {
		files[fmt.Sprintf("%d/%d.txt", i%50, i)] = fmt.Sprint("heron ring", i, strings.Repeat(" and some more words", 600))
	}
	nodes, site := threeNodes(t), inseamtest.New(t)
	server := site.Serve("--opensearch", nodes[0].URL()+","+nodes[1].URL()+","+nodes[2].URL(), "--opensearch-shards", "3")
	agent := server.Agent("test", "--scopes", "search,read,write")
	write(t, agent, "pad/before.md", "stork", "true")
	must(t, nodes[0].AwaitNodes(t.Context(), len(nodes)))

	site.Must("host", "add", "folder", "notes", inseamtest.Folder(t, "notes", files))
	inseamtest.Eventually(t, "a part is searchable", func() bool {
		return agent.Call("search", args{"q": "heron"}).Get("hits.0.address") != ""
	})
	nodes[0].Process().Kill()
	coverage, err := strconv.ParseFloat(site.JSON("host", "show", "notes").Get("coverage"), 64)
	t.Logf("killed at a coverage of %v", coverage)
	if err != nil || coverage == 1 {
		t.Fatalf("the sync was not under way: %v", err)
	}

	inseamtest.Eventually(t, "the sync ends", func() bool { return site.Run("host", "sync", "notes").Code == 0 })
	site.Must("verify")
	if got := site.JSON("host", "show", "notes").Get("counts.indexed"); got != strconv.Itoa(count) {
		t.Errorf("%s documents are indexed", got)
	}
	write(t, agent, "pad/after.md", "another stork", "true")
	// Three cold nodes on a small machine may be too slow for a search, which is then refused.
	search := func(q string) []string {
		var result inseamtest.Result
		inseamtest.Eventually(t, "a search is answered", func() bool {
			result = agent.Call("search", args{"q": q})
			return !result.IsError
		})
		return result.Strings("hits.*.address")
	}
	if got := search("stork"); len(got) != 2 {
		t.Errorf("of the writes, found %q", got)
	}
	for i := 0; i < count; i += 499 {
		if got := search(fmt.Sprint("ring", i)); len(got) == 0 || !strings.HasSuffix(got[0], fmt.Sprintf("/%d.txt", i)) {
			t.Errorf("document %d is not found first: %q", i, got)
		}
	}
}
