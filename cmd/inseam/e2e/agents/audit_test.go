package agents

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"inseam/oauth"
	"inseam/storage"
)

func TestWhatAnAgentDoesIsAudited(t *testing.T) {
	t.Parallel()
	server, agent, _ := served(t, nil)
	first := agent.Must("write", args{"address": "notes/a.md", "content": "confidential"}).Get("entry.etag")
	second := agent.Must("edit", args{"address": "notes/a.md", "append": " still"}).Get("entry.etag")
	agent.Must("search", args{"q": "a query"})
	agent.Must("grep", args{"pattern": "a pattern"})
	agent.Must("list", args{"prefix": "notes/"})
	agent.Must("changes", nil)
	agent.Must("get", args{"address": "notes/a.md"})
	agent.Must("read", args{"address": "notes/a.md"})
	agent.Must("move", args{"address": "notes/a.md", "to": "notes/b.md"})
	agent.Must("delete", args{"address": "notes/b.md"})
	server.Kill() // The look-ups still wait to be stored.

	store, err := storage.Open(server.Site.Data, storage.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	auth, err := oauth.New(t.Context(), store, oauth.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer auth.Close()
	events, err := store.Activity(t.Context(), storage.AuditQuery{Person: auth.People.FirstOwner().ID, Limit: 100})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, e := range events {
		got = append(got, strings.Join(strings.Fields(strings.Join(texts{e.Agent, e.Action, e.Path, e.MovedTo, e.Before, e.After, e.Detail}, " ")), " "))
	}
	for _, want := range []string{
		"write a.md " + first, "edit a.md " + first + " " + second, "search a query", "grep a pattern", "list notes/", "changes",
		"get a.md", "read a.md", "move a.md b.md " + second + " " + second, "delete b.md " + second,
	} {
		if i := slices.Index(got, "test "+want); i < 0 || slices.Contains(got[i+1:], "test "+want) {
			t.Errorf("%q is not once among %q", want, got)
		}
	}
	if all, _ := json.Marshal(events); strings.Contains(string(all), "confidential") || strings.Contains(string(all), agent.Token) {
		t.Errorf("the log holds text or a token: %s", all)
	}
}
