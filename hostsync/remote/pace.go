package remote

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"inseam/storage/model"
	"inseam/storage/wait"
)

const (
	// A pause that the server did not time doubles between these.
	firstPause = 100 * time.Millisecond
	lastPause  = 5 * time.Minute
	// maxPause bounds a pause that the server did time.
	maxPause = 24 * time.Hour
	// maxRefusals is how often one call may be throttled before it fails.
	maxRefusals = 16
	// maxWait is how long a call outside a sync waits for pauses to end.
	maxWait = 20 * time.Second
	// After a refusal, calls start between these far apart.
	firstGap = 10 * time.Millisecond
	lastGap  = 5 * time.Second
	// maxTries is how often a call is made that fails for a transient reason.
	maxTries = 3
)

type backgroundKey struct{}

// Background marks the context of a sync. Its calls wait for as long as a
// server asks, so that the work done so far is kept. Other calls have a person
// or an agent waiting, and fail instead.
func Background(ctx context.Context) context.Context {
	return context.WithValue(ctx, backgroundKey{}, true)
}

// throttle is a server's refusal to serve a call yet. The call had no effect.
type throttle struct {
	cause string
	wait  time.Duration
}

func (t *throttle) Error() string { return "throttled: " + t.cause }
func (t *throttle) Unwrap() error { return model.Unavailable }

// Throttle returns the error by which a call tells its Pacer to pause and then
// repeat it. A wait of 0 leaves the length of the pause to the Pacer.
func Throttle(wait time.Duration, format string, args ...any) error {
	return &throttle{fmt.Sprintf(format, args...), min(wait, maxPause)}
}

// Pacer spaces out the calls to one host. When one is throttled, all pause, and
// then start further apart until the server has accepted them for a while. The
// zero value does not delay a call until then.
type Pacer struct {
	mu sync.Mutex
	// gap is the time between two starts. It shrinks with each success, to minGap.
	gap, minGap time.Duration
	// No call starts before next, or before the pause ends at until.
	next, until time.Time
	cause       string
	// pauses counts those since the last success.
	pauses      int
	lastSuccess time.Time
	calls       int
}

// SetGap makes calls start at least this far apart.
func (p *Pacer) SetGap(gap time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.minGap = gap
}

// Pace makes a call when its turn comes, and again after each pause that it asks
// for with a Throttle error. It never returns such an error itself, so an outer
// Pace does not repeat what an inner one gave up.
func (p *Pacer) Pace(ctx context.Context, call func() error) error {
	p.count(1)
	defer p.count(-1)
	limit, limited := ctx.Deadline()
	if soon := time.Now().Add(maxWait); ctx.Value(backgroundKey{}) == nil && (!limited || soon.Before(limit)) {
		limit = soon
	}
	for range maxRefusals {
		if err := p.awaitTurn(ctx, limit); err != nil {
			return err
		}
		err := call()
		refusal, throttled := errors.AsType[*throttle](err)
		if !throttled {
			p.speedUp(err)
			return err
		}
		p.pause(refusal)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return model.Unavailable.Errorf("%s", p.describe())
}

// Throttled says why and until when calls are held back, or is "" if none is.
func (p *Pacer) Throttled() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	// Between two pauses that follow closely, the answer stays the same.
	if p.calls == 0 || time.Since(p.until) > lastGap {
		return ""
	}
	return p.describe()
}

// Paused reports whether the next call would have to wait for a pause to end.
func (p *Pacer) Paused() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Now().Before(p.until)
}

func (p *Pacer) describe() string {
	return fmt.Sprintf("throttled until %s: %s", p.until.UTC().Format(time.RFC3339), p.cause)
}

func (p *Pacer) count(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls += n
}

func (p *Pacer) awaitTurn(ctx context.Context, limit time.Time) error {
	for {
		delay, err := p.takeTurn(limit)
		if delay <= 0 {
			return err
		}
		if err := wait.For(ctx, delay); err != nil {
			return err
		}
	}
}

// takeTurn lets a call start now, or returns how long it has to wait before it
// asks again. It fails if the pause lasts past a limit that is not zero.
func (p *Pacer) takeTurn(limit time.Time) (time.Duration, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if !limit.IsZero() && p.until.After(limit) && p.until.After(now) {
		return 0, model.Unavailable.Errorf("%s", p.describe())
	}
	wait := max(p.until.Sub(now), p.next.Sub(now))
	if wait <= 0 {
		p.next = now.Add(max(p.gap, p.minGap))
	}
	return wait, nil
}

func (p *Pacer) pause(t *throttle) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now, wait := time.Now(), t.wait
	// Calls that were under way together are refused together, and count once.
	if !now.Before(p.until) {
		if p.pauses == 0 {
			p.gap = min(max(2*p.gap, 2*p.minGap, firstGap), lastGap)
		}
		if wait <= 0 {
			wait = min(firstPause<<min(p.pauses, maxRefusals), lastPause)
			wait += rand.N(wait / 4)
		}
		p.pauses++
	}
	if until := now.Add(wait); until.After(p.until) {
		p.until, p.cause = until, t.cause
	}
}

func (p *Pacer) speedUp(err error) {
	if err != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pauses, p.lastSuccess = 0, time.Now()
	p.gap -= p.gap / 25
	if p.gap < time.Millisecond {
		p.gap = 0
	}
}

// servedLately reports whether a call has succeeded in the last two minutes.
func (p *Pacer) servedLately() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Since(p.lastSuccess) < 2*time.Minute
}

// transient marks a failure that the same call may well not meet again, such as
// a cut connection.
type transient struct{ error }

func (t transient) Unwrap() error { return t.error }

// Retry makes a call that changes nothing, and twice more if its reply is cut or
// a gateway fails. One such fault then costs a long listing only one page.
func Retry(ctx context.Context, call func() error) error {
	for try := 1; ; try++ {
		err := call()
		fault, again := errors.AsType[transient](err)
		if !again || ctx.Err() != nil {
			return err
		}
		if try == maxTries {
			return fault.error // without the mark, so that an outer Retry stops too
		}
		if err := wait.For(ctx, time.Duration(try-1)*firstPause); err != nil {
			return err
		}
	}
}
