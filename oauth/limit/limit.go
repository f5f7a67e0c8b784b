// Package limit counts attempts, and refuses those that come too often.
package limit

import (
	"fmt"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"inseam/oauth/internal/ticket"
)

// limitedKeys bounds each limit's memory.
const limitedKeys = 1 << 15

// ThrottledError says that there were too many attempts, and when to try again.
type ThrottledError struct{ Wait time.Duration }

func (e *ThrottledError) Error() string {
	return fmt.Sprintf("too many attempts; try again in %.0f min", math.Ceil(e.Wait.Minutes()))
}

// SetRetryAfter tells a client how long to wait.
func (e *ThrottledError) SetRetryAfter(h http.Header) {
	h.Set("Retry-After", strconv.Itoa(int(math.Ceil(e.Wait.Seconds()))))
}

// Limit allows each key so many attempts in a period that starts with its first.
type Limit struct {
	most   int
	period time.Duration
	mu     sync.Mutex
	counts *lru.Cache[string, *tally]
}

type tally struct {
	attempts int
	ends     time.Time
}

// New returns a limit of most attempts in a period.
func New(most int, period time.Duration) *Limit {
	counts, _ := lru.New[string, *tally](limitedKeys) // It fails only on a size below 1.
	return &Limit{most: most, period: period, counts: counts}
}

// Take counts an attempt, or fails with a ThrottledError.
func (l *Limit) Take(key string, now time.Time) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	t, ok := l.counts.Get(key)
	if !ok || ticket.Passed(t.ends, now) {
		t = &tally{ends: now.Add(l.period)}
		l.counts.Add(key, t)
	}
	if t.attempts >= l.most {
		return &ThrottledError{Wait: t.ends.Sub(now)}
	}
	t.attempts++
	return nil
}

func (l *Limit) refund(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if t, ok := l.counts.Peek(key); ok && t.attempts > 0 {
		t.attempts--
	}
}

// Charge is one key of one limit.
type Charge struct {
	limit *Limit
	key   string
}

// For returns the charge of one key.
func (l *Limit) For(key string) Charge { return Charge{l, key} }

// Guess runs try if every charge allows it, and counts it unless it succeeds.
// The count comes first, so that guesses made in parallel gain nothing.
func Guess(now time.Time, try func() error, charges ...Charge) error {
	refund := func(taken []Charge) {
		for _, c := range taken {
			c.limit.refund(c.key)
		}
	}
	for i, c := range charges {
		if err := c.limit.Take(c.key, now); err != nil {
			refund(charges[:i])
			return err
		}
	}
	err := try()
	if err == nil {
		refund(charges)
	}
	return err
}
