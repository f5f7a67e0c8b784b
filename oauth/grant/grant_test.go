package grant

import (
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"inseam/oauth/identity"
	"inseam/oauth/internal/rows"
	"inseam/oauth/internal/ticket"
	"inseam/storage"
	"inseam/storage/model"
)

// plainSegment is what a pad folder may be called.
var plainSegment = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)

func TestOnlyAPlainIDIsItsOwnFolderName(t *testing.T) {
	for _, id := range []string{"", "a", "A.b-c_9", ".", "..", "-a", "a/b", "a b", "é", "aéa", "a\n", strings.Repeat("a", 64), strings.Repeat("a", 65)} {
		if name := segment(id); !plainSegment.MatchString(name) || (name == id) != plainSegment.MatchString(id) {
			t.Errorf("%q gets the folder %q", id, name)
		}
	}
}

type fixture struct {
	*Grants
	terms Terms
}

func newFixture(t testing.TB) fixture {
	store := must(storage.Open(t.TempDir(), storage.Options{Create: true}))
	t.Cleanup(func() { _ = store.Close() })
	people := must(identity.LoadPeople(t.Context(), store))
	terms := Terms{Person: people.FirstOwner().ID, Network: store.Directory().Networks()[0].ID, Scopes: model.Search, Hosts: identity.AllHosts()}
	return fixture{New(store, people, slog.New(slog.DiscardHandler)), terms}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// tokens makes API tokens in bulk, past the limit on a person's grants.
func (f fixture) tokens(t testing.TB, n int) (tokens []string) {
	err := storage.CommitEach(t.Context(), f.store, storage.Control, make([]int, n), func(tx *storage.Tx, _ int) error {
		tokens = append(tokens, f.issueLasting(tx, must(f.addNamedGrant(tx, ForToken, fmt.Sprint("t", len(tokens)), f.terms))))
		return nil
	})
	return must(tokens, err)
}

func (f fixture) stored(ref Ref) *grantRow {
	return must(storage.Look(f.store, func(v *storage.View) (*grantRow, error) { return grantIn(v, ref) }))
}

func TestAuthenticatingWritesNothingUntilLater(t *testing.T) {
	f := newFixture(t)
	a := must(f.Checker().Authenticate(f.tokens(t, 1)[0]))
	if used := f.stored(Ref{a.Person, a.Grant}).Used; !used.IsZero() {
		t.Errorf("a use at %v was written at once", used)
	}
	if err := f.FlushUses(t.Context()); err != nil || f.stored(Ref{a.Person, a.Grant}).Used.IsZero() {
		t.Errorf("the use was not written: %v", err)
	}
}

func TestRevocationWinsARaceWithTheCache(t *testing.T) {
	f := newFixture(t)
	for i, token := range f.tokens(t, 30) {
		refused := func() bool { _, err := f.Checker().Authenticate(token); return errors.Is(err, ErrNoGrant) }
		var running sync.WaitGroup
		running.Go(func() {
			for !refused() {
				f.cache.grants.Purge()
			}
		})
		if err := f.RevokeNamed(t.Context(), f.terms.Person, f.terms.Network, fmt.Sprint("t", i)); err != nil || !refused() {
			t.Fatalf("the token still works: %v", err)
		}
		running.Wait()
	}
}

func TestAGrantsTokensAreBounded(t *testing.T) {
	now := time.Now()
	g := grantRow{Pairs: []pair{{Refresh: ticket.HashOf("0"), RefreshEnds: now.Add(refreshLife)}}}
	issued := 0
	refresh := func(token int, after time.Duration) {
		now = now.Add(after)
		parent := ticket.HashOf(fmt.Sprint(token))
		if !g.rotate(parent, now) {
			t.Fatalf("token %d is refused", token)
		}
		issued++
		g.Pairs = append(g.Pairs, pair{Refresh: ticket.HashOf(fmt.Sprint(issued)), RefreshEnds: now.Add(refreshLife), Parent: parent})
	}
	for range maxPairs + 10 {
		refresh(0, time.Hour)
	}
	most := len(g.Pairs)
	for range 3 {
		refresh(issued, 60*24*time.Hour)
	}
	if most != maxPairs || len(g.Pairs) != 2 {
		t.Errorf("%d pairs at most, and %d in the end", most, len(g.Pairs))
	}
}

// BenchmarkAuthenticate has 100,000 tokens and 1,000 hosts. With all tokens in
// turn, every call misses the cache.
func BenchmarkAuthenticate(b *testing.B) {
	f := newFixture(b)
	for i := range 1000 {
		must(f.store.PutHost(b.Context(), model.Host{Network: f.terms.Network, Name: fmt.Sprint("h", i), Shared: true}))
	}
	tokens := f.tokens(b, 100_000)
	for _, inUse := range []int{1000, len(tokens)} {
		b.Run(fmt.Sprint(inUse, " in use"), func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				must(f.Checker().Authenticate(tokens[i*7919%inUse]))
			}
		})
	}
}

func TestASweepRemovesGrantsThatNoLongerHold(t *testing.T) {
	f := newFixture(t)
	f.tokens(t, 2)
	leaver := must(f.people.Add(t.Context(), "leaver", "correct horse", false)).ID
	f.terms.Person = must(leaver, f.people.SetMember(t.Context(), f.terms.Network, leaver, identity.Role{}))
	f.tokens(t, 3)
	err := errors.Join(f.people.RemoveMember(t.Context(), f.terms.Network, leaver), f.Sweep(t.Context()))
	v := f.store.View()
	defer v.Close()
	if left := must(rows.Collect(v, grantTable, "", func(grantRow) bool { return true })); err != nil || len(left) != 2 {
		t.Errorf("%d grants are left, want 2: %v", len(left), err)
	}
}
