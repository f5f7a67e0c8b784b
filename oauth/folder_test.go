package oauth

import (
	"fmt"
	"regexp"
	"testing"

	"inseam/oauth/grant"
	"inseam/oauth/internal/ticket"
	"inseam/storage"
	"inseam/storage/model"
)

func TestARemovedPersonsFoldersAreErased(t *testing.T) {
	f := newFixture(t)
	leaver, pad := f.member("leaver"), f.store.Directory().HostNamed(f.home, model.Pad).ID
	f.apiToken("notes", f.terms(leaver))
	f.apiToken("notes2", f.terms(f.owner))
	put := func(path string) {
		claim := f.store.Claim(storage.SourceKey(f.home, [32]byte(ticket.HashOf(path))))
		defer claim.Release()
		f.ok(claim.Stage(t.Context(), storage.Interactive, storage.PackSource([]byte(path))))
		f.ok(f.store.Commit(t.Context(), storage.Control, func(tx *storage.Tx) error {
			tx.PutBlob(claim)
			tx.PutPadFile(pad, &storage.PadFile{Path: path, Source: claim.Key})
			r := &model.Record{Host: pad, Path: path, Source: claim.Key}
			err := tx.PutRecord(r)
			tx.KeepVersion(r, "agent", "", storage.Result{})
			return err
		}))
	}
	left := func() string {
		v := f.store.View()
		defer v.Close()
		var paths []string
		note := func(path string) bool { paths = append(paths, path); return true }
		f.ok(v.PadFiles(pad, "", func(file *storage.PadFile) bool { return note(file.Path) }))
		f.ok(v.Stamps(pad, "", "", func(stamp model.Stamp) bool { return note(stamp.Path) }))
		f.ok(v.HostVersions(pad, "", func(version *storage.Version) bool { return note(version.Path) }))
		return fmt.Sprint(paths)
	}
	const kept = "[agents/notes2/a agents/notes2/a agents/notes2/a]"
	put("agents/notes/a")
	put("agents/notes2/a")
	f.ok(f.RemovePerson(t.Context(), leaver))
	f.equal(left(), kept)
	put("agents/notes/late")
	f.ok(f.sweep(t.Context()))
	f.equal(left(), kept)
}

func TestAPersonsGrantsAreBounded(t *testing.T) {
	f := newFixture(t)
	terms := f.terms(f.owner)
	f.ok(storage.CommitEach(t.Context(), f.store, storage.Control, make([]int, maxGrants-1), func(tx *storage.Tx, _ int) error {
		return errOf(f.Grants.Issue(tx, grant.Grant{Kind: grant.ForToken, Terms: terms, Name: "many", ClientID: "many"}, false))
	}))
	last := must(f.Grants.Local(t.Context(), "desktop", terms))
	f.equal(must(f.Grants.Local(t.Context(), "desktop", terms)).ID, last.ID)
	_, _, err := f.Grants.CreateToken(t.Context(), "more", terms)
	f.fails(err, model.TooLarge)
	f.fails(errOf(f.Grants.Local(t.Context(), "more", terms)), model.TooLarge)
	f.fails(errOf(f.Protocol.Approve(must(f.authorize(f.newClient(""), "")), terms, "")), model.TooLarge)
	f.apiToken("another's", f.terms(f.member("other")))
	f.ok(f.Grants.Revoke(t.Context(), f.owner, last.ID))
	f.apiToken("more", terms)
}

// plainSegment is what a pad folder may be called.
var plainSegment = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)
