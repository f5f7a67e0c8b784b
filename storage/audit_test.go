package storage

import (
	"slices"
	"strings"
	"testing"
	"time"

	"inseam/storage/model"
)

func TestSearchingNeverPushesAChangeOutOfTheAuditLog(t *testing.T) {
	const auditLength, maxDetail = 10_000, 300
	f := newFixture(t)
	f.Audit(AuditEvent{Person: 1, Action: "write"})
	f.Audit(AuditEvent{Person: 2, Action: "another person's"})
	for range auditLength + 50 {
		f.Audit(AuditEvent{Person: 1, Action: "search", Lookup: true, Detail: strings.Repeat("é", maxDetail)})
	}
	events, err := f.Activity(t.Context(), AuditQuery{Person: 1, Limit: 2 * auditLength})
	f.must(err)
	if len(events) != auditLength+1 || events[auditLength].Action != "write" || len(events[0].Detail) > maxDetail {
		t.Errorf("%d events, the oldest %+v", len(events), events[len(events)-1])
	}
}

func TestActivitySelectsByAgentAndTime(t *testing.T) {
	f, start := newFixture(t), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	var all []AuditEvent
	for i := range 40 {
		at := start.Add(time.Duration(i) * 250 * time.Millisecond)
		all = append(all, AuditEvent{At: at, Person: 1, Grant: []model.GrantID{0, 1, 11}[i%3], Lookup: i%2 == 0})
		f.commit(func(tx *Tx) error { tx.Audit(all[i]); return nil })
	}
	slices.Reverse(all)
	for _, grant := range []model.GrantID{0, 1, 11, 2} {
		for _, before := range []time.Time{{}, start, all[7].At, all[20].At.Add(1).Local()} {
			want := slices.DeleteFunc(slices.Clone(all), func(e AuditEvent) bool {
				return grant != 0 && e.Grant != grant || !before.IsZero() && !e.At.Before(before)
			})
			got, err := f.Activity(t.Context(), AuditQuery{Person: 1, Grant: grant, Before: before, Limit: len(all)})
			f.must(err)
			if !slices.Equal(got, want) {
				t.Errorf("grant %d before %v: %d events, want %d", grant, before, len(got), len(want))
			}
		}
	}
}

func TestAChangeIsAuditedBeforeItIsAcknowledged(t *testing.T) {
	f := newFixture(t)
	f.Audit(AuditEvent{Person: 1, Action: "write"})
	events, err := f.killed().Activity(t.Context(), AuditQuery{Person: 1, Limit: 9})
	f.must(err)
	if len(events) != 1 {
		t.Errorf("after a kill the log has %v", events)
	}
}
