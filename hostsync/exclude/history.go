package exclude

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"inseam/storage/durable"
)

// HistoryFile is the name under which a host's history is kept.
const HistoryFile = "ignore-history.json"

// maxEarlier bounds the earlier texts of one ignore file. The oldest are kept.
const maxEarlier = 16

// history remembers what a host's ignore files said, so that a rule goes on hiding
// until its removal has settled.
type history struct {
	// file, if not empty, keeps the history across restarts.
	file string

	mu    sync.Mutex
	files map[string]*fileHistory
	dirty bool
}

type fileHistory struct {
	// Text is the file when it was last read, and At its repository's position then.
	Text string   `json:"text"`
	At   position `json:"at,omitzero"`
	// Earlier are the texts that may hide what Text does not.
	Earlier []earlierText `json:"earlier,omitempty"`
}

type earlierText struct {
	Text string   `json:"text"`
	At   position `json:"at,omitzero"`
	// Switched says that git replaced it. That is nobody's wish to show a file, so
	// it never settles.
	Switched bool `json:"switched,omitempty"`
}

func (h *history) load() error {
	data, err := os.ReadFile(h.file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(data, &h.files)
}

func (h *history) save() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.dirty || h.file == "" {
		return nil
	}
	data, err := json.Marshal(h.files)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(h.file), 0o700); err != nil {
		return err
	}
	err = durable.WriteFile(h.file, data)
	h.dirty = err != nil
	return err
}

func (h *history) has(key string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.files[key] != nil
}

// observe notes what a file says now, "" if it is missing, and returns its earlier
// texts that still hide. at is from before the file was read.
func (h *history) observe(key, text string, at position) []earlierText {
	h.mu.Lock()
	defer h.mu.Unlock()
	f := h.files[key]
	if f == nil {
		if text != "" {
			h.files[key], h.dirty = &fileHistory{Text: text, At: at}, true
		}
		return nil
	}
	if f.Text != text {
		earlier := slices.Clone(f.Earlier)
		if len(earlier) < maxEarlier && !slices.ContainsFunc(earlier, func(e earlierText) bool { return e.Switched && covers(e.Text, f.Text) }) {
			earlier = append(earlier, earlierText{Text: f.Text, At: f.At})
		}
		f.Earlier = slices.DeleteFunc(earlier, func(e earlierText) bool { return covers(text, e.Text) })
	}
	h.dirty = h.dirty || f.Text != text || f.At != at
	f.Text, f.At = text, at
	return f.Earlier
}

// settle ends the wait of a file that has kept its text. What a person took out of
// it stops hiding, and what git took out does not.
func (h *history) settle(key, text string, repo *repository) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f := h.files[key]
	if f == nil || f.Text != text {
		return
	}
	var kept, edited []earlierText
	for _, e := range f.Earlier {
		if e.Switched = e.Switched || repo.switchedSince(e.At); e.Switched {
			kept = append(kept, e)
		} else {
			edited = append(edited, e)
		}
	}
	for _, e := range edited {
		for i := range kept {
			kept[i].Text = withEdit(kept[i].Text, e.Text, text)
		}
	}
	f.Earlier, h.dirty = slices.DeleteFunc(kept, func(e earlierText) bool { return covers(text, e.Text) }), true
	if text == "" && len(f.Earlier) == 0 {
		delete(h.files, key)
	}
}

// forget drops the files of folders that are gone, but for what git switched away.
func (h *history) forget(gone func(key string) bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	before := len(h.files)
	maps.DeleteFunc(h.files, func(key string, f *fileHistory) bool { return len(f.Earlier) == 0 && gone(key) })
	h.dirty = h.dirty || len(h.files) != before
}

// patterns returns the lines of an ignore file that are neither blank nor comments.
func patterns(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return line == "" || line[0] == '#' })
}

func isNegation(pattern string) bool { return pattern[0] == '!' }

// covers reports whether text surely hides all that earlier does: it is earlier
// with patterns added, none of which is a negation.
func covers(text, earlier string) bool {
	wanted := patterns(earlier)
	for _, pattern := range patterns(text) {
		if len(wanted) > 0 && wanted[0] == pattern {
			wanted = wanted[1:]
		} else if isNegation(pattern) {
			return false
		}
	}
	return len(wanted) == 0
}

// withEdit makes in text the removals and new negations that led from before to after.
func withEdit(text, before, after string) string {
	had, has := setOf(patterns(before)), setOf(patterns(after))
	lines := slices.DeleteFunc(patterns(text), func(p string) bool { return had[p] && !has[p] })
	for _, p := range patterns(after) {
		if isNegation(p) && !had[p] {
			lines = append(lines, p)
		}
	}
	return strings.Join(lines, "\n")
}

func setOf(lines []string) map[string]bool {
	set := make(map[string]bool, len(lines))
	for _, line := range lines {
		set[line] = true
	}
	return set
}
