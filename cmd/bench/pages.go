package main

import (
	"context"
	"errors"
	"net/url"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/workload"
)

// timePages times the console's pages for the server's owner, without a browser's work on them.
func timePages(ctx context.Context, t *trial, s *engine.Inseam, w *workload.Workload) error {
	browser, all := s.SignIn(ctx)
	if all = errors.Join(all, s.Process().Settle(ctx)); all != nil {
		return all
	}
	folder := "inseam://home/" + engine.DocsHost + "/"
	for _, page := range []struct {
		path  string
		query url.Values
	}{
		{"/search", url.Values{"q": {w.Queries[0]}}},
		{"/browse", url.Values{"address": {folder}}},
		{"/document", url.Values{"address": {folder + w.Files[len(w.Files)/2]}, "q": {w.Queries[0]}}},
		{path: "/hosts"},
		{path: "/hosts/home/" + engine.DocsHost},
		{path: "/agents"},
		{path: "/activity"},
		{path: "/members"},
	} {
		times, err := timeCalls(7, func(int) error {
			_, err := browser.Get(page.path + "?" + page.query.Encode())
			return err
		})
		if all = errors.Join(all, err); err == nil {
			t.millis(own, "The page "+page.path, times.median(), bound(50))
		}
	}
	return all
}
