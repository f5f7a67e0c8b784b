package web

import (
	"crypto/rand"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"inseam/storage/model"
)

const (
	resultPath  = "/result/"
	resultsKept = 1024
	resultLife  = 10 * time.Minute
)

// results are the pages that show what a form made, such as a token. Each has a URL
// of its own, so that a reload sends no form. They are kept in memory alone, and
// only the session that sent the form sees them.
type results struct{ kept *lru.Cache[string, result] }

type result struct {
	show handler
	at   time.Time
}

func newResults() *results {
	kept, _ := lru.New[string, result](resultsKept) // It fails only for a size below 1.
	return &results{kept}
}

func (s *results) pages() []page { return []page{{path: resultPath + "{id}", show: s.show}} }

// showResult ends an action with a page that show renders.
func (v *visit) showResult(show handler) error {
	id := rand.Text()
	v.site.results.kept.Add(derive(id, v.session.secret), result{show, v.site.Store.Now()})
	return v.redirect(resultPath + id)
}

func (s *results) show(v *visit) error {
	r, ok := s.kept.Get(derive(v.pathVar("id"), v.session.secret))
	if !ok || v.site.Store.Now().Sub(r.at) >= resultLife {
		return model.NotFound.Errorf("this page is shown for ten minutes at most, and is gone; what it showed still works")
	}
	return r.show(v)
}
