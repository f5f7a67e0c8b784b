package folder

import (
	"os"
	"testing"
	"time"
)

func targetWith(t *testing.T, text string) target {
	root, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { closeRoot(root) })
	if err := root.WriteFile("a.md", []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return targetIn(root, "a.md")
}

func expectOnly(t *testing.T, file target, want string) {
	t.Helper()
	got, _ := file.folder.ReadFile(file.name)
	if entries, _ := os.ReadDir(file.folder.Name()); string(got) != want || len(entries) != 1 {
		t.Errorf("the folder has %v, with %q; want %q", entries, got, want)
	}
}

func TestAWriteInPlaceThatWasCutShortIsCompleted(t *testing.T) {
	shorten, extend := patch{2, []byte("oldest"), []byte("NEW")}.encode(), patch{2, nil, []byte("NEW")}.encode()
	for name, c := range map[string]struct {
		journal     []byte
		found, want string
	}{
		"not begun":          {shorten, "a oldest", "a oldest"},
		"half written":       {shorten, "a Nldest", "a NEW"},
		"not truncated":      {shorten, "a NEWest", "a NEW"},
		"half appended":      {extend, "a N", "a NEW"},
		"a person's save":    {shorten, "a theirs", "a theirs"},
		"a person's append":  {extend, "a NEW more", "a NEW more"},
		"the journal is cut": {shorten[:len(shorten)-1], "a oldest", "a oldest"},
	} {
		t.Run(name, func(t *testing.T) {
			file := targetWith(t, c.found)
			if err := file.folder.WriteFile(file.journal, c.journal, 0o600); err != nil {
				t.Fatal(err)
			}
			if err := file.tidy(); err != nil {
				t.Fatal(err)
			}
			expectOnly(t, file, c.want)
		})
	}
}

func TestAWriteInPlaceKeepsAProgramThatAppends(t *testing.T) {
	file := targetWith(t, "the first\n")
	log, err := file.folder.OpenFile(file.name, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = log.Close() }()
	info, _ := file.folder.Lstat(file.name)
	if _, err := file.overwrite(info, []byte("the 1st\n"), time.Time{}); err != nil {
		t.Fatal(err)
	}
	if _, err := log.WriteString("later\n"); err != nil {
		t.Fatal(err)
	}
	expectOnly(t, file, "the 1st\nlater\n")
}
