package issues

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"inseam/hostsync/remote"
)

const (
	// stepTime is how long a look goes on before what it found is made searchable.
	stepTime = 10 * time.Second
	// fullPeriod is how often all is read again.
	fullPeriod = 24 * time.Hour
	// A change may show in a feed this much later than its time says. GitHub reads from replicas.
	giteaLag, gitHubLag = 2 * time.Second, time.Minute
)

// The feeds of a repository. Only GitHub has the last.
const (
	issueFeed       = "/issues"
	commentFeed     = "/issues/comments"
	lineCommentFeed = "/pulls/comments"
)

// look is the progress of one reading of the feeds. It outlasts errors and restarts.
type look struct {
	// Full looks read all. Each is followed by a Closing one, for what changed meanwhile.
	Full, Closing bool
	// Until is the time up to which it sees all changes.
	Until time.Time
	// Feeds are those still to be read.
	Feeds []cursor
	// Listed has the threads that the feeds named, with true if the feed of issues did.
	Listed map[int]bool
	// Unsettled are those that are yet to be settled, once the feeds are read.
	Unsettled []int
	// Seen has the comments that a full look met. Cut says that it was not shown all.
	Seen map[commentKey]bool
	Cut  bool
	// Trimmed says that some of what the feeds gave has left the cache again.
	Trimmed bool
}

type commentKey struct {
	OnLine bool
	ID     int64
}

// step goes on until the cache is up to date, its time is over, or the forge's quota is spent.
func (h *host) step(ctx context.Context) (more bool, err error) {
	c := h.cache
	c.load()
	if err := c.room(); err != nil {
		return false, err
	}
	// A failure or a restart may have been long ago, and only a full look is worth going on with.
	if c.Look == nil || !h.midway {
		if err := h.begin(ctx); err != nil {
			return false, err
		}
	}
	for start := time.Now(); err == nil && c.Look != nil && !more; {
		h.spent = false
		err = h.advance(ctx, c.Look)
		more = c.Look != nil && (time.Since(start) > stepTime || h.spent)
	}
	h.midway = err == nil
	return more, cmp.Or(err, c.save())
}

func (h *host) begin(ctx context.Context) error {
	c := h.cache
	r, err := h.repository(ctx)
	if err != nil {
		return err
	}
	if name := fmt.Sprint(h.dialects[0].repository, " ", r.ID); name != c.Repository {
		if err := c.reset(name); err != nil {
			return err
		}
	}
	if c.Look == nil || !c.Look.Full {
		c.Look = h.newLook(r, r.now.Sub(c.FullAt).Abs() > fullPeriod)
	}
	return nil
}

// newLook reads the feeds in the order of creation, in which no change moves an item to another page.
func (h *host) newLook(r repository, full bool) *look {
	l := &look{Full: full, Until: r.now.Add(-gitHubLag), Listed: map[int]bool{}, Seen: map[commentKey]bool{}}
	feeds := []string{issueFeed, commentFeed, lineCommentFeed}
	if h.isGitea() {
		l.Until, feeds = r.now.Add(-giteaLag), feeds[:2]
	}
	for _, path := range feeds {
		query := url.Values{}
		if path == issueFeed {
			query.Set("state", "all")
		}
		if !full {
			query.Set("since", h.cache.Since.UTC().Format(time.RFC3339))
		}
		l.Feeds = append(l.Feeds, h.newCursor(path, query))
	}
	return l
}

// advance does one piece of a look.
func (h *host) advance(ctx context.Context, l *look) error {
	switch {
	case ctx.Err() != nil:
		return remote.Explain(ctx.Err())
	case len(l.Feeds) > 0:
		return h.readFeed(ctx, l)
	case len(l.Unsettled) > 0:
		if err := h.settle(ctx, l, l.Unsettled[0]); err != nil {
			return err
		}
		l.Unsettled = l.Unsettled[1:]
		return nil
	}
	return h.end(ctx, l)
}

func (h *host) readFeed(ctx context.Context, l *look) (err error) {
	at := l.Feeds[0]
	if at.Path == issueFeed {
		at, err = h.readIssues(ctx, l, at)
	} else {
		at, err = h.readComments(ctx, l, at)
	}
	if err != nil {
		return err
	}
	l.Feeds[0] = at
	if at.Query == nil {
		l.Feeds = l.Feeds[1:]
	}
	if len(l.Feeds) == 0 {
		numbers := slices.Collect(maps.Keys(l.Listed))
		if l.Full {
			numbers = slices.AppendSeq(numbers, maps.Keys(h.cache.Threads))
		}
		slices.SortFunc(numbers, func(a, b int) int { return b - a })
		l.Unsettled = slices.Compact(numbers)
	}
	return nil
}

func (h *host) readIssues(ctx context.Context, l *look, at cursor) (cursor, error) {
	issues, next, err := nextPage[issue](ctx, h.forge, at)
	for _, i := range issues {
		if err == nil && i.Number > 0 {
			l.Listed[i.Number] = true
			err = h.cache.change(i.Number, func(t *thread) error { t.Issue = i; return nil })
		}
	}
	return next, err
}

func (h *host) readComments(ctx context.Context, l *look, at cursor) (cursor, error) {
	comments, next, err := nextPage[comment](ctx, h.forge, at)
	if errors.Is(err, errTooDeep) { // The rest is fetched by thread.
		l.Cut = true
		return cursor{}, nil
	}
	byThread := map[int][]comment{}
	for _, c := range comments {
		number := numberOf(cmp.Or(c.IssueURL, c.PullURL))
		byThread[number] = append(byThread[number], c)
		if l.Full {
			l.Seen[commentKey{at.Path == lineCommentFeed, c.ID}] = true
		}
	}
	for number, comments := range byThread {
		if err != nil || number <= 0 {
			continue
		}
		if !l.Listed[number] {
			l.Listed[number] = false
		}
		err = h.cache.change(number, func(t *thread) error {
			for _, c := range comments {
				if at.Path == lineCommentFeed {
					t.LineComments[c.ID] = c
				} else {
					t.Comments[c.ID] = c
				}
			}
			return nil
		})
	}
	return next, err
}

// end starts the next look if one is due at once.
func (h *host) end(ctx context.Context, l *look) error {
	c := h.cache
	// This also shows that the token still reaches the repository, and so that what was absent is gone.
	r, err := h.repository(ctx)
	if err != nil {
		return err
	}
	if l.Full {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.Complete, c.FullAt, c.Since = true, l.Until, l.Until
		c.Look = h.newLook(r, false)
		c.Look.Closing = true
		return nil
	}
	surplus, err := h.surplus(ctx, r)
	if err != nil {
		return err
	}
	c.Since, c.Look = l.Until, nil
	if l.Closing {
		c.Surplus = surplus
	} else if surplus < c.Surplus {
		c.Look = h.newLook(r, true)
	}
	return nil
}

// surplus is how many more items the forge counts than the cache has: on Gitea
// threads and comments, and on GitHub, which tells no more, open threads.
func (h *host) surplus(ctx context.Context, r repository) (n int, err error) {
	if !h.isGitea() {
		n = r.Open
		for _, s := range h.cache.Threads {
			if s.Open {
				n--
			}
		}
		return n, nil
	}
	for _, feed := range []string{issueFeed, commentFeed} {
		total, err := h.total(ctx, feed)
		if err != nil {
			return 0, err
		}
		n += total
	}
	for _, s := range h.cache.Threads {
		n -= 1 + s.Comments
	}
	return n, nil
}
