package oauth

import (
	"sync"
	"testing"
	"time"
)

func TestRefreshRotatesWithAnOverlap(t *testing.T) {
	f := newFixture(t)
	first := f.connect(f.newClient(""), f.terms(f.owner))
	access := f.access(first)
	second := f.granted(f.renew(first))
	f.equal(f.access(second) == access, true)
	f.wait(overlap - time.Second)
	f.works(first, true)
	f.wait(time.Second)
	f.works(first, false)

	f.wait(30 * day)
	f.works(f.granted(f.renew(first)), true) // The earlier reply may have been lost.
	third := f.granted(f.renew(second))
	f.restart()
	f.wait(overlap - time.Second)
	f.granted(f.renew(first))
	f.granted(f.renew(third))
	f.wait(time.Second)
	f.works(third, true)
	f.refused(f.renew(first), "invalid_grant")
	f.works(third, false)
	f.refused(f.renew(third), "invalid_grant")
	f.equal(must(f.Grants.List(f.owner)), "[]")
}

func TestFiveRefreshesAtOnceAllWork(t *testing.T) {
	f := newFixture(t)
	first := f.connect(f.newClient(""), f.terms(f.owner))
	var all [5]answer
	var running sync.WaitGroup
	for i := range all {
		running.Go(func() { all[i] = f.renew(first) })
	}
	running.Wait()
	for _, tokens := range all {
		f.wait(2 * overlap)
		f.works(f.granted(tokens), true)
		f.works(f.granted(f.renew(tokens)), true)
	}
}

func TestTokensEndWithTheirGrantOrAfterNinetyDays(t *testing.T) {
	f := newFixture(t)
	client, terms := f.newClient(""), f.terms(f.owner)
	idle := f.connect(client, terms)
	terms.Ends = f.store.Now().Add(day)
	tokens := f.connect(client, terms)
	f.wait(day - time.Minute)
	tokens = f.granted(f.renew(tokens))
	f.equal(tokens.get("expires_in"), 60)
	f.wait(time.Minute)
	f.works(tokens, false)
	f.refused(f.renew(tokens), "invalid_grant")
	f.wait(88 * day)
	fresh := f.granted(f.renew(idle))
	f.wait(day)
	f.refused(f.renew(idle), "invalid_grant")
	f.granted(f.renew(fresh)) // Expiry is no replay.
}

func TestRefreshNeverWidens(t *testing.T) {
	f := newFixture(t)
	tokens := f.connect(f.newClient(""), f.terms(f.owner))
	with := func(more string) answer {
		return f.post(tokenPath, "grant_type=refresh_token&refresh_token="+tokens.get("refresh_token")+"&"+more)
	}
	f.equal(with("scope=search+read+write+offline_access").get("scope"), "search read")
	narrow := with("scope=search")
	f.equal(f.reaches(narrow.get("access_token")), "pad:search")
	f.equal(f.renew(narrow).get("scope"), "search read")
	f.refused(with("scope=write"), "invalid_scope")
	f.refused(with("client_id="+f.newClient("")), "invalid_grant")
	f.refused(with("resource=https://other.test/"), "invalid_target")
	f.refused(f.post(tokenPath, "grant_type=refresh_token&refresh_token="+tokens.get("access_token")), "invalid_grant")
	f.refused(f.post(tokenPath, "grant_type=refresh_token&refresh_token="+tokens.get("refresh_token")+"%0A"), "invalid_grant")
	f.works(narrow, true)
}

func TestRevocation(t *testing.T) {
	f := newFixture(t)
	first := f.connect(f.newClient(""), f.terms(f.owner))
	f.refused(f.post(revokePath, "client_id=other&token="+first.get("access_token")), "invalid_grant")
	f.works(first, true)
	f.granted(f.post(revokePath, "token_type_hint=refresh_token&token="+first.get("access_token")))
	f.works(first, false)
	second := f.granted(f.renew(first))
	for _, token := range []string{second.get("refresh_token"), second.get("refresh_token"), "unknown", f.apiToken("script", f.terms(f.owner))} {
		f.granted(f.post(revokePath, "token="+token))
	}
	f.works(second, false)
	f.refused(f.renew(first), "invalid_grant")
	f.refused(f.post(revokePath, ""), "invalid_request")
	f.equal(len(must(f.Grants.List(f.owner))), 0)
}

func TestAnIdleWindowNeedsNoRefreshWithinADay(t *testing.T) {
	f := newFixture(t)
	shared := f.connect(f.newClient(""), f.terms(f.owner))
	f.wait(23 * time.Hour)
	f.works(shared, true)
}
