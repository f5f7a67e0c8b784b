package exclude

import (
	"context"
	"errors"
	"testing"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// looping has two links to its own root, and a server that follows them.
type looping struct{ source.Source }

func (looping) Traits() source.Traits { return source.Traits{Parallel: 4} }

func (looping) readDir(_ context.Context, dir string) ([]source.Entry, error) {
	return []source.Entry{{Path: source.Join(dir, "a"), Dir: true}, {Path: source.Join(dir, "b"), Dir: true}}, nil
}

func TestAHostWithoutEndIsGivenUpAndProvesNothing(t *testing.T) {
	s := NewSurvey(looping{}, mustRules(t))
	s.room.Store(100)
	s.Walk(t.Context(), source.Listing{ReadDir: looping{}.readDir}, []string{""})
	unread := 0
	for dir, err := range s.Folders {
		if errors.Is(err, model.TooLarge) && !s.Missing(dir+"/file") {
			unread++
		}
	}
	if unread == 0 || len(s.Folders) > 200 {
		t.Errorf("%d folders, of which %d are unread", len(s.Folders), unread)
	}
}

func mustRules(t *testing.T) *Rules {
	rules, err := New(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return rules
}
