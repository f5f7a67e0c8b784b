package oauth

import (
	"bytes"
	"io/fs"
	"os"
	"testing"
	"time"

	"inseam/oauth/grant"
	"inseam/oauth/identity"
	"inseam/storage"
	"inseam/storage/model"
)

func TestATokenReachesWhatBothGrantAndPersonDo(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	member := f.member("member")
	docs, notes := f.host("docs", f.owner, true, false), f.host("notes", f.owner, true, true)
	diary, own := f.host("diary", f.owner, false, true), f.host("own", member, false, true)
	everything := func(person model.PersonID) string {
		return f.apiToken("all", grant.Terms{Person: person, Network: f.home, Scopes: model.AllScopes, Hosts: identity.AllHosts(), Write: identity.AllHosts()})
	}
	owners, members := everything(f.owner), everything(member)
	picked := f.apiToken("some", grant.Terms{
		Person: member, Network: f.home, Scopes: model.Search | model.Write,
		Hosts: identity.Pick{Hosts: []model.HostID{notes, diary, own}}, Write: identity.Pick{Hosts: []model.HostID{notes, docs}},
	})
	const r, w = ":search,read", ":search,read,write"
	f.equal(f.reaches(owners), "diary"+w+" docs"+r+" notes"+w+" pad"+w)
	f.equal(f.reaches(members), "docs"+r+" notes"+r+" own"+w+" pad"+w)
	f.equal(f.reaches(picked), "notes:search own:search")

	f.ok(f.People.SetMember(ctx, f.home, member, identity.Role{See: identity.Pick{Hosts: []model.HostID{notes, diary}}, Write: identity.AllHosts()}))
	f.equal(f.reaches(members), "notes"+w+" own"+w)
	f.equal(f.reaches(picked), "notes:search,write own:search")

	f.ok(f.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error { return tx.RemoveHost(notes) }))
	f.host("notes", f.owner, true, false)
	f.equal(f.reaches(owners), "diary"+w+" docs"+r+" notes"+r+" pad"+w)
	f.equal(f.reaches(picked), "own:search")

	work := must(f.People.AddNetwork(ctx, "work", member)).ID
	f.equal(f.reaches(f.apiToken("x", grant.Terms{Person: member, Network: work, Scopes: model.Read, Hosts: identity.Pick{Hosts: []model.HostID{own}}})), "")
	f.fails(errOf(f.Access.PersonAccess(f.owner, work)), model.Forbidden)
	_, _, err := f.Grants.CreateToken(ctx, "x", grant.Terms{Person: f.owner, Network: work})
	f.fails(err, model.Forbidden)
}

func TestNobodyInheritsFromWhoLeft(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	member := f.member("member")
	f.host("private", member, false, false)
	f.host("shared", member, true, false)
	token, client := f.apiToken("script", f.terms(member)), f.newClient("")
	tokens := f.connect(client, f.terms(member))
	f.ok(f.People.RemoveMember(ctx, f.home, member))
	f.works(tokens, false)
	f.ok(f.People.SetMember(ctx, f.home, member, identity.DefaultRole(f.store.Directory(), f.home)))
	f.restart()
	f.fails(errOf(f.Access.Authenticate(token)), grant.ErrNoGrant)
	f.refused(f.renew(tokens), "invalid_grant")
	again := f.apiToken("script", f.terms(member))
	f.equal(f.reaches(again), "pad:search,read shared:search,read")
	f.equal(must(f.Access.Authenticate(again)).Folders, "[script]")

	f.ok(f.RemovePerson(ctx, member))
	f.fails(errOf(f.Access.Authenticate(again)), grant.ErrNoGrant)
	namesake := f.apiToken("script", f.terms(f.member("member")))
	f.equal(must(f.Access.Authenticate(namesake)).Folders[0] == "script", false)
	f.ok(f.sweep(ctx))

	f.fails(f.People.RemoveNetwork(ctx, f.home), model.Invalid)
	must(f.People.AddNetwork(ctx, "work", f.owner))
	f.ok(f.People.RemoveNetwork(ctx, f.home))
	must(f.People.AddNetwork(ctx, "home", f.owner))
	f.fails(errOf(f.Access.Authenticate(namesake)), grant.ErrNoGrant)
	f.ok(f.sweep(ctx))
	f.equal([]int{count(f, "pad-folder"), count(f, "pad-folder-owner")}, []int{0, 0})
}

func TestNamedGrants(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	folder := func(token string) string { return must(f.Access.Authenticate(token)).Folders[0] }
	old, replacement := f.apiToken("My bot", f.terms(f.owner)), f.apiToken(" My bot", f.terms(f.owner))
	f.equal(folder(old), folder(replacement))
	seen := map[string]bool{folder(old): true}
	for _, name := range []string{"my-bot", "My/bot", "..", "机器", "助手"} {
		own := folder(f.apiToken(name, f.terms(f.owner)))
		f.equal([]any{seen[own], plainSegment.MatchString(own)}, []any{false, true})
		seen[own] = true
	}
	f.ok(f.Grants.RevokeNamed(ctx, f.owner, f.home, "My bot"))
	f.fails(errOf(f.Access.Authenticate(replacement)), grant.ErrNoGrant)
	f.fails(f.Grants.RevokeNamed(ctx, f.owner, f.home, "My bot"), model.NotFound)

	local := must(f.Grants.Local(ctx, "desktop", f.terms(f.owner)))
	f.equal(must(f.Grants.Local(ctx, "desktop", f.terms(f.owner))).ID, local.ID)
	f.equal(must(f.Access.GrantAccess(f.owner, local.ID)).Folders, "[desktop]")
	f.fails(f.Grants.Revoke(ctx, f.member("member"), local.ID), model.NotFound)
	f.ok(f.Grants.Revoke(ctx, f.owner, local.ID))
	f.fails(errOf(f.Access.GrantAccess(f.owner, local.ID)), grant.ErrNoGrant)
	events := must(f.store.Activity(ctx, storage.AuditQuery{Person: f.owner, Grant: local.ID, Limit: 9}))
	f.equal([]any{len(events), events[0].Action, events[1].Action}, []any{2, "revoke", "approve"})
}

func TestTheLastUseOutlastsARestart(t *testing.T) {
	f := newFixture(t)
	token := f.apiToken("script", f.terms(f.owner))
	first := must(f.Access.Authenticate(token))
	f.wait(time.Hour)
	f.apiToken("unrelated", f.terms(f.member("member")))
	f.equal(must(f.Access.Authenticate(token)) == first, true)
	g := must(f.Grants.List(f.owner))[0]
	f.equal(g.Used.Equal(f.store.Now()), true)
	f.restart()
	f.equal(must(f.Grants.List(f.owner))[0].Used, g.Used)
}

func TestNoSecretIsStored(t *testing.T) {
	f := newFixture(t)
	member := f.member("findable-name")
	tokens := f.connect(f.newClient(""), f.terms(member))
	session, key := f.signIn("findable-name"), must(identity.TOTPKey(f.People.Get(member), ""))
	recovery := must(f.Logins.EnableTOTP(t.Context(), member, session, key, f.totp(key)))
	link := must(f.Logins.ResetLink(t.Context(), member))[len(identity.SetupPath):]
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
