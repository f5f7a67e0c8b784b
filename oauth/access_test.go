package oauth

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"testing"
	"time"

	"inseam/storage"
	"inseam/storage/model"
)

func TestATokenReachesWhatBothGrantAndPersonDo(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	member := f.member("member")
	docs, notes := f.host("docs", f.owner, true, false), f.host("notes", f.owner, true, true)
	diary, own := f.host("diary", f.owner, false, true), f.host("own", member, false, true)
	everything := func(person model.PersonID) string {
		return f.apiToken("all", Terms{Person: person, Network: f.home, Scopes: model.AllScopes, Hosts: AllHosts(), Write: AllHosts()})
	}
	owners, members := everything(f.owner), everything(member)
	picked := f.apiToken("some", Terms{
		Person: member, Network: f.home, Scopes: model.Search | model.Write,
		Hosts: Pick{Hosts: []model.HostID{notes, diary, own}}, Write: Pick{Hosts: []model.HostID{notes, docs}},
	})
	const r, w = ":search,read", ":search,read,write"
	f.equal(f.reaches(owners), "diary"+w+" docs"+r+" notes"+w+" pad"+w)
	f.equal(f.reaches(members), "docs"+r+" notes"+r+" own"+w+" pad"+w)
	f.equal(f.reaches(picked), "notes:search own:search")

	f.ok(f.SetMember(ctx, f.home, member, Role{See: Pick{Hosts: []model.HostID{notes, diary}}, Write: AllHosts()}))
	f.equal(f.reaches(members), "notes"+w+" own"+w)
	f.equal(f.reaches(picked), "notes:search,write own:search")

	f.ok(f.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error { return tx.RemoveHost(notes) }))
	f.host("notes", f.owner, true, false)
	f.equal(f.reaches(owners), "diary"+w+" docs"+r+" notes"+r+" pad"+w)
	f.equal(f.reaches(picked), "own:search")

	work := must(f.AddNetwork(ctx, "work", member)).ID
	f.equal(f.reaches(f.apiToken("x", Terms{Person: member, Network: work, Scopes: model.Read, Hosts: Pick{Hosts: []model.HostID{own}}})), "")
	f.fails(errOf(f.PersonAccess(f.owner, work)), model.Forbidden)
	_, _, err := f.CreateToken(ctx, "x", Terms{Person: f.owner, Network: work})
	f.fails(err, model.Forbidden)
}

func TestNobodyInheritsFromWhoLeft(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	member := f.member("member")
	f.host("private", member, false, false)
	f.host("shared", member, true, false)
	token, client := f.apiToken("script", f.terms(member)), f.newClient("")
	tokens := f.connect(client, f.terms(member))
	f.ok(f.RemoveMember(ctx, f.home, member))
	f.works(tokens, false)
	f.ok(f.SetMember(ctx, f.home, member, DefaultRole(f.store.Directory(), f.home)))
	f.restart()
	f.fails(errOf(f.Authenticate(token)), ErrNoGrant)
	f.refused(f.renew(tokens), "invalid_grant")
	again := f.apiToken("script", f.terms(member))
	f.equal(f.reaches(again), "pad:search,read shared:search,read")
	f.equal(must(f.Authenticate(again)).Folders, "[script]")

	f.ok(f.RemovePerson(ctx, member))
	f.fails(errOf(f.Authenticate(again)), ErrNoGrant)
	namesake := f.apiToken("script", f.terms(f.member("member")))
	f.equal(must(f.Authenticate(namesake)).Folders[0] == "script", false)
	f.ok(f.sweep(ctx))
	f.equal(count(f, grantTable), 1)

	f.fails(f.RemoveNetwork(ctx, f.home), model.Invalid)
	must(f.AddNetwork(ctx, "work", f.owner))
	f.ok(f.RemoveNetwork(ctx, f.home))
	must(f.AddNetwork(ctx, "home", f.owner))
	f.fails(errOf(f.Authenticate(namesake)), ErrNoGrant)
	f.ok(f.sweep(ctx))
	f.equal([]int{count(f, grantTable), count(f, folderTable), count(f, folderOwnerTable)}, []int{0, 0, 0})
}

func TestNamedGrants(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	folder := func(token string) string { return must(f.Authenticate(token)).Folders[0] }
	old, replacement := f.apiToken("My bot", f.terms(f.owner)), f.apiToken(" My bot", f.terms(f.owner))
	f.equal(folder(old), folder(replacement))
	seen := map[string]bool{folder(old): true}
	for _, name := range []string{"my-bot", "My/bot", "..", "机器", "助手"} {
		own := folder(f.apiToken(name, f.terms(f.owner)))
		f.equal([]any{seen[own], plainSegment.MatchString(own)}, []any{false, true})
		seen[own] = true
	}
	f.ok(f.RevokeNamed(ctx, f.owner, f.home, "My bot"))
	f.fails(errOf(f.Authenticate(replacement)), ErrNoGrant)
	f.fails(f.RevokeNamed(ctx, f.owner, f.home, "My bot"), model.NotFound)

	local := must(f.Local(ctx, "desktop", f.terms(f.owner)))
	f.equal(must(f.Local(ctx, "desktop", f.terms(f.owner))).ID, local.ID)
	f.equal(must(f.GrantAccess(f.owner, local.ID)).Folders, "[desktop]")
	f.fails(f.Revoke(ctx, f.member("member"), local.ID), model.NotFound)
	f.ok(f.Revoke(ctx, f.owner, local.ID))
	f.fails(errOf(f.GrantAccess(f.owner, local.ID)), ErrNoGrant)
	events := must(f.store.Activity(ctx, storage.AuditQuery{Person: f.owner, Grant: local.ID, Limit: 9}))
	f.equal([]any{len(events), events[0].Action, events[1].Action}, []any{2, "revoke", "approve"})
}

func TestAuthenticatingWritesNothingUntilLater(t *testing.T) {
	f := newFixture(t)
	token := f.apiToken("script", f.terms(f.owner))
	first := must(f.Authenticate(token))
	f.wait(time.Hour)
	f.apiToken("unrelated", f.terms(f.member("member")))
	f.equal(must(f.Authenticate(token)) == first, true)
	g := must(f.Grants(f.owner))[0]
	f.equal(g.Used.Equal(f.store.Now()), true)
	stored := must(storage.Look(f.store, func(v *storage.View) (*grantRow, error) { return grantIn(v, g.ref()) }))
	f.equal(stored.Used.IsZero(), true)
	f.restart()
	f.equal(must(f.Grants(f.owner))[0].Used, g.Used)
}

func TestRevocationWinsARaceWithTheCache(t *testing.T) {
	f := newFixture(t)
	for range 30 {
		token := f.apiToken("script", f.terms(f.owner))
		var running sync.WaitGroup
		running.Go(func() {
			for errOf(f.Authenticate(token)) == nil {
				f.cache.grants.Purge()
			}
		})
		f.ok(f.RevokeNamed(t.Context(), f.owner, f.home, "script"))
		f.fails(errOf(f.Authenticate(token)), ErrNoGrant)
		running.Wait()
	}
}

func TestNoSecretIsStored(t *testing.T) {
	f := newFixture(t)
	member := f.member("findable-name")
	tokens := f.connect(f.newClient(""), f.terms(member))
	session, key := f.signIn("findable-name"), must(TOTPKey(f.Person(member), ""))
	recovery := must(f.EnableTOTP(t.Context(), member, session, key, f.totp(key)))
	link := must(f.ResetLink(t.Context(), member))[len(SetupPath):]
	var disk []byte
	f.ok(fs.WalkDir(os.DirFS(f.dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			file, start := must(os.DirFS(f.dir).Open(path)), make([]byte, 1<<20)
			n, _ := file.Read(start) // An empty file has no start.
			disk, err = append(disk, start[:n]...), file.Close()
		}
		return err
	}))
	f.equal(bytes.Contains(disk, []byte("findable-name")), true)
	for _, secret := range []string{password, tokens.get("access_token"), tokens.get("refresh_token"), session, key.Secret(), recovery[0], link} {
		f.equal(bytes.Contains(disk, []byte(secret)), false)
	}
}

// BenchmarkAuthenticate has 100,000 tokens and 1,000 hosts. With all tokens in
// turn, every call misses the cache.
func BenchmarkAuthenticate(b *testing.B) {
	f := newFixture(b)
	var tokens []string
	f.ok(storage.CommitEach(b.Context(), f.store, storage.Control, make([]int, 100_000), func(tx *storage.Tx, _ int) error {
		if len(tokens) < 1000 {
			must(tx.PutHost(model.Host{Network: f.home, Name: fmt.Sprint("h", len(tokens)), Shared: true}))
		}
		tokens = append(tokens, f.issueLasting(tx, must(f.addNamedGrant(tx, TokenGrant, fmt.Sprint("t", len(tokens)), f.terms(f.owner)))))
		return nil
	}))
	f.restart()
	for _, inUse := range []int{1000, len(tokens)} {
		b.Run(fmt.Sprint(inUse, " in use"), func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				must(f.Authenticate(tokens[i*7919%inUse]))
			}
		})
	}
}
