package exclude

import (
	"context"
	"io"
	"strings"
	"testing"

	"inseam/hostsync/source"
)

// distant has an ignore file, whose version is its text, and counts downloads.
type distant struct {
	source.Source
	text      string
	downloads int
}

func (*distant) Traits() source.Traits { return source.Traits{Parallel: 1} }

func (d *distant) Open(context.Context, string) (io.ReadCloser, error) {
	d.downloads++
	return io.NopCloser(strings.NewReader(d.text)), nil
}

func (d *distant) readDir(context.Context, string) ([]source.Entry, error) {
	return []source.Entry{{Path: ".gitignore", Version: d.text}, {Path: "a"}, {Path: "b"}}, nil
}

func TestAnIgnoreFileIsDownloadedOnlyWhenItChanged(t *testing.T) {
	rules, _ := New(nil, nil)
	host := new(distant)
	for i, text := range []string{"a", "a", "a\nb", "a\nb"} {
		host.text = text
		s := NewSurvey(host, rules)
		s.Walk(t.Context(), source.Listing{ReadDir: host.readDir}, []string{""})
		if len(s.Skipped) != 1+i/2 || !s.Excludes("a") || host.downloads != 1+i/2 {
			t.Errorf("look %d skips %v, after %d downloads", i, s.Skipped, host.downloads)
		}
	}
}
