package ops_test

import (
	"testing"

	"inseam/api/ops"
	"inseam/storage"
	"inseam/storage/model"
)

// All that one transaction stores has its time, so equal times show that no crash can come between the two.
func TestAChangeAndItsAuditEventAreOneCommit(t *testing.T) {
	s, c := notes(t, files{})
	ctx := t.Context()
	written := must(s.Writer.Write(ctx, c, ops.WriteInput{Address: "notes/a.md", Content: new("one")})).Entry.ETag
	if _, err := s.Writer.Write(ctx, c, ops.WriteInput{Address: "notes/a.md", Content: new("two"), IfAbsent: true}); err == nil {
		t.Fatal("ifAbsent replaced a document")
	}
	edited := must(s.Writer.Edit(ctx, c, ops.EditInput{Address: "notes/a.md", Append: new(" more")})).Entry.ETag
	must(s.Writer.Move(ctx, c, ops.MoveInput{Address: "notes/a.md", To: "notes/b.md"}))
	must(s.Writer.Delete(ctx, c, ops.DeleteInput{Address: "notes/b.md"}))

	want := [][3]string{{"write", "", written}, {"edit", written, edited}, {"move", edited, edited}, {"delete", edited, ""}}
	events := must(s.Store.Activity(ctx, model.AuditQuery{Person: c.Person, ChangesOnly: true, Limit: len(want)}))
	changes := must(storage.Look(s.Store, func(v *storage.View) (all []storage.Change, err error) {
		err = v.Changes(c.Network, 0, func(change storage.Change) bool { all = append(all, change); return true })
		return all, err
	}))
	if len(events) != len(want) || len(changes) != len(want) {
		t.Fatalf("events %+v, changes %+v", events, changes)
	}
	for i, change := range changes {
		e := events[len(events)-1-i]
		if got := [3]string{e.Action, e.Before, e.After}; got != want[i] || !e.At.Equal(change.At) {
			t.Errorf("%q at %v, want %q at %v", got, e.At, want[i], change.At)
		}
	}
}
