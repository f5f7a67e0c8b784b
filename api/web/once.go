package web

import (
	"context"
	"crypto/sha256"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	// formsKept is how many forms are remembered after they have acted, each for formLife.
	formsKept = 4096
	formLife  = 10 * time.Minute
	// actionGrace is how long an action goes on after its browser has stopped waiting,
	// as it does at a second click.
	actionGrace = time.Minute
)

// sentForms makes every form act once. A form that comes again, from the same
// showing of its page and with the same fields, waits for the first and gets its
// redirect and cookies. One that failed is not remembered, and may be tried again.
type sentForms struct {
	mu       sync.Mutex
	underWay map[formKey]chan struct{}
	acted    *lru.Cache[formKey, outcome]
}

// formKey covers the page's nonce, so only the browser that sent a form can make it.
type formKey [sha256.Size]byte

type outcome struct {
	header http.Header
	at     time.Time
}

func newSentForms() *sentForms {
	acted, _ := lru.New[formKey, outcome](formsKept) // It fails only for a size below 1.
	return &sentForms{underWay: map[formKey]chan struct{}{}, acted: acted}
}

// once answers a posted form: by act, unless the form has acted already.
func (s *sentForms) once(v *visit, act func() error) error {
	if _, nonce, _ := strings.Cut(v.form.Get(tokenField), "."); nonce == "" {
		return act()
	}
	query := v.r.URL.Query()
	query.Del(keyParameter)
	key := formKey(sha256.Sum256([]byte(v.r.URL.EscapedPath() + "?" + query.Encode() + " " + v.form.Encode())))
	unlock, err := s.lock(v.ctx, key)
	if err != nil {
		return err
	}
	defer unlock()
	if first, ok := s.acted.Get(key); ok && v.site.Store.Now().Sub(first.at) < formLife {
		maps.Copy(v.w.Header(), first.header.Clone())
		v.w.WriteHeader(http.StatusSeeOther)
		return nil
	}

	ctx, cancel := context.WithCancel(context.WithoutCancel(v.ctx))
	defer cancel()
	stop := context.AfterFunc(v.ctx, func() { time.AfterFunc(actionGrace, cancel) })
	defer stop()
	v.ctx = ctx
	err = act()
	if h := v.w.Header(); v.acted {
		s.acted.Add(key, outcome{http.Header{"Location": h["Location"], "Set-Cookie": h["Set-Cookie"]}, v.site.Store.Now()})
	}
	return err
}

// lock waits until no other request has the same form.
func (s *sentForms) lock(ctx context.Context, key formKey) (unlock func(), err error) {
	own := make(chan struct{})
	for {
		s.mu.Lock()
		other := s.underWay[key]
		if other == nil {
			s.underWay[key] = own
		}
		s.mu.Unlock()
		if other == nil {
			break
		}
		select {
		case <-other:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.underWay, key)
		close(own)
	}, nil
}
