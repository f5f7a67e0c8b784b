package leaks

import (
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

func TestGrepSearchesTheMaskedSourceOfAKeptOriginal(t *testing.T) {
	t.Parallel()
	site := inseamtest.New(t)
	site.Must("host", "add", "folder", "notes", inseamtest.Folder(t, "notes", withSecrets()), "--keep-originals")
	site.Must("host", "sync", "notes")
	agent := site.Serve().Agent("reader", "--scopes", "search,read")
	checkClean(t, agent.Must("grep", args{"pattern": ".", "limit": 1000}))
	inseamtest.Expect(t, agent.Must("grep", args{"pattern": "<!--", "path": "page.html"}), "matches.*.raw", "true")
}
