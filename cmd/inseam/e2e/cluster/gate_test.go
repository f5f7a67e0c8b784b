//go:build integration

package cluster

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
)

// gate stands before the node, so that a test can cut it off or answer in its place.
type gate struct {
	*httptest.Server
	node    http.Handler
	handler atomic.Pointer[http.HandlerFunc]
}

// newGate returns an open gate that is not started yet.
func newGate(t *testing.T) *gate {
	target, err := url.Parse(*nodeURL)
	must(t, err)
	g := &gate{node: httputil.NewSingleHostReverseProxy(target)}
	g.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*g.handler.Load())(w, r) }))
	t.Cleanup(g.Close)
	g.open()
	return g
}

func (g *gate) set(handler http.HandlerFunc) { g.handler.Store(&handler) }

func (g *gate) open() { g.set(g.node.ServeHTTP) }

// shut drops every connection without an answer.
func (g *gate) shut() {
	g.set(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
}
