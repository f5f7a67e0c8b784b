package inseamtest

import (
	"slices"
	"strings"
	"testing"
)

// Picture is the start of a PNG file: bytes that have no text.
const Picture = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01\xff\xfe"

// Served starts a server on one writable folder, notes, and returns an agent with every scope.
func Served(t testing.TB, content map[string]string) (*Server, *Agent, string) {
	t.Helper()
	dir := Folder(t, "notes", content)
	server := New(t).Serve("--writable", dir)
	server.Site.Must("host", "sync", "notes")
	return server, server.Agent("test", "--scopes", "search,read,write"), dir
}

// Synced returns a site with one host, notes, and no server.
func Synced(t testing.TB, content map[string]string) (*Site, string) {
	t.Helper()
	site, dir := New(t), Folder(t, "notes", content)
	site.Must("host", "add", "folder", "notes", dir)
	site.Must("host", "sync", "notes")
	return site, dir
}

// Expect checks the values at paths in a result, given as path, value, path, value.
func Expect(t testing.TB, r Result, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := r.Get(pair[0]); got != pair[1] {
			t.Errorf("%s is %.200q, want %.200q, in %.700s", pair[0], got, pair[1], r.Text)
		}
	}
	if strings.Contains(r.Text, ":null") {
		t.Errorf("a null in %.700s", r.Text)
	}
}

// At gives the addresses of paths on the host notes, as Result.Get would.
func At(paths ...string) string {
	addresses := make([]string, len(paths))
	for i, path := range paths {
		addresses[i] = "inseam://home/notes/" + path
	}
	return strings.Join(addresses, " ")
}
