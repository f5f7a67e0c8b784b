//go:build integration

package cluster

import (
	"encoding/pem"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

type args = inseamtest.Args

func birds(t *testing.T) string {
	return inseamtest.Folder(t, "notes", map[string]string{"a.md": "a grey heron", "b.md": "a white heron"})
}

func wantHits(t *testing.T, agent *inseamtest.Agent, q string, count int) {
	t.Helper()
	if got := agent.Search(q); len(got) != count {
		t.Errorf("%s found %q, want %d", q, got, count)
	}
}

func write(t *testing.T, agent *inseamtest.Agent, address, content, searchable string) {
	t.Helper()
	if result := agent.Must("write", args{"address": address, "content": content}); result.Get("entry.searchable") != searchable {
		t.Errorf("want searchable %s in %s", searchable, result.Text)
	}
}

func TestTheClusterGoesDownAndComesBack(t *testing.T) {
	g := newGate(t)
	g.Start()
	site := inseamtest.New(t)
	server := site.Serve("--opensearch", g.URL, "--opensearch-prefix", prefix(t), "--writable", birds(t))
	site.Must("host", "sync", "notes")
	agent := server.Agent("test", "--scopes", "search,read,write")
	write(t, agent, "notes/c.md", "a purple heron", "true")
	wantHits(t, agent, "heron", 3)

	g.shut()
	for _, name := range []string{"night", "dwarf"} {
		if text := agent.Fails("unavailable", "search", args{"q": "heron"}); strings.Contains(text, "127.0.0.1") {
			t.Errorf("an agent learns the cluster's address: %s", text)
		}
		write(t, agent, "notes/"+name+".md", name+" heron", "false")
		if got := agent.Must("read", args{"address": "notes/" + name + ".md"}).Text + agent.Must("list", args{"prefix": "notes/"}).Text; !strings.Contains(got, name+" heron") || !strings.Contains(got, "b.md") {
			t.Errorf("reading and listing gave %s", got)
		}
		server.Kill()
		server.Restart()
	}
	agent.Must("delete", args{"address": "notes/a.md"})

	g.open()
	inseamtest.Eventually(t, "the index catches up", func() bool { return site.Run("host", "sync", "notes").Code == 0 })
	wantHits(t, agent, "heron", 4)
	site.Must("verify")
}

func TestSwitchingLeavesNoGap(t *testing.T) {
	g, name := newGate(t), prefix(t)
	g.Start()
	site, folder := inseamtest.New(t), birds(t)
	server := site.Serve(folder)
	site.Must("host", "sync", "notes")
	token := site.Must("token", "create", "test", "--scopes", "search,read,write")
	server.Stop()
	must(t, os.RemoveAll(folder))

	// Until the cluster has caught up, the embedded index answers and takes writes.
	g.shut()
	server = site.Serve("--opensearch", g.URL, "--opensearch-prefix", name)
	agent := server.WithToken(token)
	write(t, agent, "pad/c.md", "a purple heron", "true")
	wantHits(t, agent, "heron", 3)
	g.open()
	searchUntil := func(line string) {
		inseamtest.Eventually(t, line, func() bool {
			done := strings.Contains(server.Output(), line)
			wantHits(t, agent, "heron", 3)
			return done
		})
	}
	searchUntil("the index is on OpenSearch")
	server.Stop()

	// A command without a server uses the cluster too.
	if got := site.JSON("search", "heron").Strings("hits.*.address"); len(got) != 3 {
		t.Errorf("without a server, found %q", got)
	}
	if left, _ := os.ReadDir(filepath.Join(site.Data, "index")); len(left) > 0 {
		t.Errorf("the embedded index is still there: %v", left)
	}

	server = site.Serve()
	agent = server.WithToken(token)
	searchUntil("the index has left OpenSearch")
	if left := indexes(t, name); len(left) > 0 {
		t.Errorf("the cluster still has %q", left)
	}
	g.shut()
	wantHits(t, agent, "heron", 3)
	site.Must("verify")
}

func TestAClusterThatIsGoneIsLeftForGood(t *testing.T) {
	g, name := newGate(t), prefix(t)
	g.Start()
	site := inseamtest.New(t)
	server := site.Serve("--opensearch", g.URL, "--opensearch-prefix", name, birds(t))
	site.Must("host", "sync", "notes")
	server.Stop()

	g.shut()
	server = site.Serve()
	server.Await("the index has left OpenSearch")
	server.Stop()
	if !strings.Contains(server.Output(), name+"-") {
		t.Errorf("the log does not name what is left: %s", server.Output())
	}
	g.set(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the cluster is still asked for %s", r.URL) })
	if got := site.JSON("search", "heron").Strings("hits.*.address"); len(got) != 2 {
		t.Errorf("found %q", got)
	}
}

func TestACopyOfTheStoreKeepsOffTheCluster(t *testing.T) {
	name, site, copied := prefix(t), inseamtest.New(t), inseamtest.New(t)
	server := site.Serve("--opensearch", *nodeURL, "--opensearch-prefix", name, birds(t))
	site.Must("host", "sync", "notes")
	server.Stop()
	must(t, os.CopyFS(copied.Data, os.DirFS(site.Data)))
	server.Restart()
	agent := server.Agent("test", "--scopes", "search,read,write")
	write(t, agent, "pad/c.md", "a purple heron", "true")

	copied.Must("host", "sync", "notes")
	wantHits(t, copied.Serve().Agent("test"), "heron", 2)
	wantHits(t, agent, "heron", 3)
}

func TestTwoStoresShareAGuardedCluster(t *testing.T) {
	const password = "correct-horse-battery"
	g, name := newGate(t), prefix(t)
	g.StartTLS()
	g.set(func(w http.ResponseWriter, r *http.Request) {
		if user, given, _ := r.BasicAuth(); user != "inseam" || given != password {
			http.Error(w, "Unauthorized", http.StatusUnauthorized)
			return
		}
		g.node.ServeHTTP(w, r)
	})
	files := inseamtest.Folder(t, "settings", map[string]string{
		"password": password + "\n", "ca": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: g.Certificate().Raw})),
	})
	serve := func(site *inseamtest.Site, more ...string) (*inseamtest.Server, *inseamtest.Agent) {
		server := site.Serve(append(more, "--opensearch", g.URL, "--opensearch-prefix", name, "--opensearch-user", "inseam",
			"--opensearch-shards", "2", "--opensearch-replicas", "0", "--log-level", "debug")...)
		return server, server.Agent("test", "--scopes", "search,read,write")
	}
	trust, secret := "--opensearch-ca="+filepath.Join(files, "ca"), "--opensearch-password-file="+filepath.Join(files, "password")
	server, first := serve(inseamtest.New(t), trust, secret)
	site := inseamtest.New(t)
	site.Env = []string{"INSEAM_SECRET_OPENSEARCH_PASSWORD=" + password}
	_, second := serve(site, trust)
	write(t, first, "pad/a.md", "heron", "true")
	write(t, second, "pad/a.md", "stork", "true")
	wantHits(t, first, "heron", 1)
	wantHits(t, first, "stork", 0)
	wantHits(t, second, "stork", 1)
	if got := strings.Fields(ask(t, http.MethodGet, "/_cat/indices/"+name+"-*?h=pri,rep", "")); strings.Join(got, " ") != "2 0 2 0" {
		t.Errorf("the shards and replicas are %q", got)
	}

	untrusting, agent := serve(inseamtest.New(t), secret)
	agent.Fails("unavailable", "search", args{"q": "heron"})
	untrusting.Await("certificate")
	refused := inseamtest.New(t).Run("serve", "--opensearch", strings.Replace(g.URL, "://", "://inseam:"+password+"@", 1))
	if output := server.Output() + untrusting.Output() + refused.Stderr; refused.Code == 0 || strings.Contains(output, password) {
		t.Errorf("a password was taken in a URL, or shown: %s", output)
	}
}
