package members

import (
	"archive/zip"
	"os"
	"path/filepath"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

// The sample has a store that the release of format 1 wrote, and the folder that it had synced.
func TestTheFilesOfAFormat1StoreBecomeMembersWhenTheirHostIsOn(t *testing.T) {
	t.Parallel()
	sample, site, dir := must(zip.OpenReader(filepath.Join("testdata", "whole-1.zip"))), inseamtest.New(t), t.TempDir()
	check(os.CopyFS(dir, sample))
	check(sample.Close())
	site.Data = filepath.Join(dir, "data")
	server := site.Serve()
	s := &scene{t, server.Agent("test"), server, filepath.Join(dir, "notes")}
	s.finds("boiler", "in.mbox")
	id := s.get("in.mbox").Get("record.id")

	site.Must("host", "set", "notes", "--location", s.dir)
	s.sync()
	s.finds("heron", "a.tgz!/deeds/plot.txt")
	s.finds("trampoline", "a.zip!/garden.txt")
	inseamtest.Expect(t, s.Must("search", args{"q": "boiler"}), "hits.*.title", "Boiler")
	inseamtest.Expect(t, s.get("in.mbox"), "record.id", id, "record.depth", "name")
	site.Must("verify")
}
