package schedule

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"inseam/hostsync/live"
	"inseam/hostsync/status"
	"inseam/storage"
	"inseam/storage/model"
)

func TestARefusedCredentialIsRetriedOnlySlowly(t *testing.T) {
	store, err := storage.Open(t.TempDir(), storage.Options{Create: true})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	for _, c := range []struct {
		failure model.ErrorKind
		local   bool
		want    []time.Duration
	}{
		{model.Forbidden, false, []time.Duration{lastRemoteRetry, lastRemoteRetry}},
		{model.Unavailable, false, []time.Duration{firstRetry, 2 * firstRetry}},
		{model.Forbidden, true, []time.Duration{firstRetry, 2 * firstRetry}},
	} {
		host := live.New(&model.Host{}, store, slog.New(slog.DiscardHandler))
		host.Traits.CheapStat = c.local
		s := New(host, status.Load(host))
		s.status.Fail(c.failure.Errorf("the server says no"))
		if got := []time.Duration{s.nextRetry(), s.nextRetry()}; !slices.Equal(got, c.want) {
			t.Errorf("%v, local %t: waits %v, want %v", c.failure, c.local, got, c.want)
		}
	}
}
