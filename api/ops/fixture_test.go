package ops_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"inseam/api/ops"
	"inseam/api/ops/opstest"
	"inseam/indexer/extract"
	"inseam/storage/model"
)

func TestMain(m *testing.M) {
	extract.RunWorker()
	os.Exit(m.Run())
}

type files = map[string]string

func must[T any](value T, err error) T { return opstest.Must(value, err) }

// notes returns a server with one synced host, and an agent that may do all.
func notes(t *testing.T, content files) (*opstest.Server, ops.Caller) {
	t.Parallel()
	s := opstest.New(t)
	s.Folder("notes", content)
	s.Sync("notes")
	return s, s.Agent("test", model.AllScopes)
}

// fits fails the test if a result is longer than clients take.
func fits(t *testing.T, what string, result any) {
	t.Helper()
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(result); err != nil || text.Len() > 32<<10 {
		t.Errorf("%.80s takes %d bytes, %v", what, text.Len(), err)
	}
}
