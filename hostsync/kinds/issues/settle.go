package issues

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"inseam/storage/model"
)

// settle fetches what the feeds do not tell of one thread: whether it is gone, which
// comments are, and its reviews.
func (h *host) settle(ctx context.Context, l *look, number int) error {
	err := h.cache.change(number, func(t *thread) error {
		if t.Issue.Number == 0 || l.Full && !l.Listed[number] {
			if err := h.fetchIssue(ctx, number, t); err != nil {
				return err
			}
		}
		if l.Full && !l.Cut {
			maps.DeleteFunc(t.Comments, func(id int64, _ comment) bool { return !l.Seen[commentKey{false, id}] })
			maps.DeleteFunc(t.LineComments, func(id int64, _ comment) bool { return !h.isGitea() && !l.Seen[commentKey{true, id}] })
		}
		if len(t.Comments) != t.Issue.Comments {
			comments, err := h.comments(ctx, fmt.Sprintf("/issues/%d/comments", number))
			if err != nil {
				return err
			}
			t.Comments = comments
		}
		if t.Partial && t.Issue.Pull != nil && !h.isGitea() && (!l.Full || l.Cut || l.Trimmed) {
			comments, err := h.comments(ctx, fmt.Sprintf("/pulls/%d/comments", number))
			if err != nil && !errors.Is(err, model.Forbidden) { // A token may reach issues alone.
				return err
			}
			maps.Copy(t.LineComments, comments)
		}
		t.Partial = false
		if t.Issue.Pull == nil || t.Reviewed.Equal(t.Issue.Updated) {
			return nil
		}
		return h.fetchReviews(ctx, l, t)
	})
	if !errors.Is(err, errAbsent) {
		return err
	}
	// The same answer is given once the token has lost its access.
	if _, err := h.repository(ctx); err != nil {
		return err
	}
	h.cache.remove(number)
	return nil
}

func (h *host) fetchIssue(ctx context.Context, number int, t *thread) error {
	var i issue
	if _, err := h.get(ctx, "/issues/"+strconv.Itoa(number), nil, &i); err != nil {
		return err
	}
	// An issue that was moved to another repository redirects there, and has a new id.
	if i.Number != number || t.Issue.ID != 0 && i.ID != t.Issue.ID {
		return errAbsent
	}
	t.Issue = i
	return nil
}

// fetchReviews takes a request for each pull request, which GitHub's quota allows only with a token.
func (h *host) fetchReviews(ctx context.Context, l *look, t *thread) error {
	if !h.isGitea() && h.token == "" {
		return nil
	}
	pull := fmt.Sprint("/pulls/", t.Issue.Number)
	reviews, err := h.comments(ctx, pull+"/reviews")
	if errors.Is(err, errAbsent) || errors.Is(err, model.Forbidden) { // A token may reach issues alone.
		return nil
	}
	if err != nil {
		return err
	}
	// A pending review is a draft that only the token's owner sees.
	maps.DeleteFunc(reviews, func(_ int64, r comment) bool { return r.State == "PENDING" })
	var lists []string
	for _, id := range slices.Sorted(maps.Keys(reviews)) {
		if reviews[id].Lines > 0 {
			lists = append(lists, fmt.Sprintf("%s/reviews/%d/comments", pull, id))
		}
	}
	if l.Cut && len(reviews) > 0 {
		lists = append(lists, pull+"/comments")
	}
	if h.isGitea() || l.Cut {
		clear(t.LineComments)
	}
	for _, list := range lists {
		comments, err := h.comments(ctx, list)
		if err != nil && !errors.Is(err, errAbsent) {
			return err
		}
		maps.Copy(t.LineComments, comments)
	}
	t.Reviews = reviews
	if t.Issue.Updated.Before(l.Until) { // else another change may yet get the same time
		t.Reviewed = t.Issue.Updated
	}
	return nil
}
