package issues

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

// maxReply is more than a page of the longest issues has.
const maxReply = 64 << 20

// Gitea's and Forgejo's API follows GitHub's closely. A dialect is where one is served.
type dialect struct {
	// repository is the API's URL for it.
	repository string
	gitea      bool
}

// forge is a client of one repository's API.
type forge struct {
	remote.HTTP
	token string
	// dialects has those that the forge may speak, until it has answered in one.
	dialects []dialect
	// spent says that the next request will have to wait.
	spent bool
}

func newForge(cfg source.Config) (*forge, error) {
	u, err := remote.ParseURL(cfg.Location, example, "https", "http")
	if err != nil {
		return nil, err
	}
	f := &forge{token: strings.TrimSpace(cfg.Secrets[token.Name])}
	if f.dialects, err = dialectsAt(u); err != nil {
		return nil, err
	}
	f.HTTP, err = remote.NewHTTP(cfg)
	return f, err
}

// pageOfRepository matches the path of a repository's issues or pull requests, or of one of them.
var pageOfRepository = regexp.MustCompile(`^(.+/.+)/(issues|pulls?)(/\d+)?$`)

// dialectsAt reads a repository's URL as a browser or git shows it.
func dialectsAt(u *url.URL) ([]dialect, error) {
	names := strings.Split(pageOfRepository.ReplaceAllString(strings.Trim(u.EscapedPath(), "/"), "$1"), "/")
	atGitHub := strings.EqualFold(strings.TrimPrefix(u.Host, "www."), "github.com")
	if len(names) < 2 || atGitHub && len(names) > 2 || slices.ContainsFunc(names, func(s string) bool { return !remote.IsSegment(s) }) {
		return nil, model.Invalid.Errorf("the location must be a repository's URL, such as %s", example)
	}
	owner := len(names) - 2
	repository := "/repos/" + names[owner] + "/" + strings.TrimSuffix(names[owner+1], ".git")
	if atGitHub {
		return []dialect{{"https://api.github.com" + repository, false}}, nil
	}
	site := strings.Join(append([]string{u.Scheme + "://" + u.Host}, names[:owner]...), "/")
	return []dialect{{site + "/api/v1" + repository, true}, {site + "/api/v3" + repository, false}}, nil
}

func (f *forge) isGitea() bool { return f.dialects[0].gitea }

var (
	// errAbsent is no proof by itself: forges answer so for what a token may not see.
	errAbsent = model.Unavailable.Errorf("the forge has no such repository, or it is private and needs the secret token")
	// errTooDeep is GitHub's refusal to page further into a long feed.
	errTooDeep = model.Unavailable.Errorf("the forge refuses to list more (HTTP 422)")
	errNoAPI   = model.Unavailable.Errorf("the server is not GitHub, Gitea or Forgejo, or the location is no repository there")
)

// get decodes the reply for a path below the repository, and returns it with its body closed.
func (f *forge) get(ctx context.Context, path string, query url.Values, into any) (res *http.Response, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, f.dialects[0].repository+path, nil)
	if err != nil {
		return nil, remote.Explain(err)
	}
	req.URL.RawQuery = query.Encode()
	req.Header.Set("Accept", "application/vnd.github+json, application/json")
	req.Header.Set("Accept-Encoding", "gzip")
	req.Header.Set("X-GitHub-Api-Version", "2022-11-28")
	if f.token != "" {
		req.Header.Set("Authorization", "Bearer "+f.token)
	}
	var text []byte
	err = remote.Retry(ctx, func() error {
		if res, err = f.FollowWithin(req); err != nil {
			return err
		}
		defer remote.Discard(res)
		f.spent = remote.QuotaSpent(res)
		body, err := remote.Decoded(res, "")
		if err == nil {
			text, err = io.ReadAll(io.LimitReader(body, maxReply))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	switch res.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound, http.StatusGone:
		return nil, errAbsent
	case http.StatusUnprocessableEntity:
		return nil, errTooDeep
	case http.StatusForbidden:
		return nil, model.Forbidden.Errorf("the forge denied access (HTTP 403); the token must be allowed to read the repository, its issues and its pull requests")
	default:
		return nil, remote.Refusal(res)
	}
	if json.Unmarshal(text, into) != nil {
		return nil, errNoAPI
	}
	return res, nil
}

type repository struct {
	ID int64
	// Open counts GitHub's open issues and pull requests together.
	Open int `json:"open_issues_count"`
	// now is the forge's time of the reply.
	now time.Time
}

// repository also learns the forge's dialect.
func (f *forge) repository(ctx context.Context) (r repository, err error) {
	candidates := f.dialects
	var failures []error
	for i := range candidates {
		f.dialects = candidates[i : i+1]
		res, err := f.get(ctx, "", nil, &r)
		if err == nil && r.ID != 0 {
			r.now = remote.ServerTime(res)
			return r, nil
		}
		failures = append(failures, cmp.Or(err, errNoAPI))
		if f.Paused() || ctx.Err() != nil {
			break
		}
	}
	f.dialects = candidates
	// The dialect that the forge does not speak has the least to say.
	telling := slices.IndexFunc(failures, func(err error) bool { return !errors.Is(err, errAbsent) && !errors.Is(err, errNoAPI) })
	return r, failures[max(telling, 0)]
}

// try checks that the token reaches the repository's issues.
func (f *forge) try(ctx context.Context) error {
	if _, err := f.repository(ctx); err != nil {
		return err
	}
	_, err := f.get(ctx, "/issues", url.Values{"limit": {"1"}, "per_page": {"1"}}, new([]issue))
	if errors.Is(err, errAbsent) {
		return model.Unavailable.Errorf("the repository has its issues turned off")
	}
	return err
}

// total asks Gitea how many items a feed has, by a page past its end.
func (f *forge) total(ctx context.Context, path string) (int, error) {
	res, err := f.get(ctx, path, url.Values{"state": {"all"}, "limit": {"1"}, "page": {"100000000"}}, new([]struct{}))
	if err != nil {
		return 0, err
	}
	total, _ := strconv.Atoi(res.Header.Get("X-Total-Count"))
	return total, nil
}

// cursor is a place in a paged list.
type cursor struct {
	Path string
	// Query is for the next page, and nil after the last.
	Query url.Values
	// Last is the id of the last item read, and Read counts them.
	Last int64
	Read int
}

func (f *forge) newCursor(path string, query url.Values) cursor {
	if f.isGitea() {
		query.Set("limit", "50")
	} else {
		query.Set("per_page", "100")
	}
	return cursor{Path: path, Query: query}
}

// item is what the lists hold.
type item interface{ id() int64 }

// nextPage returns a page, and the cursor after it. Only the query of a link is
// used, since a forge behind a proxy may not know its own address.
func nextPage[T item](ctx context.Context, f *forge, at cursor) (items []T, next cursor, err error) {
	res, err := f.get(ctx, at.Path, at.Query, &items)
	if err != nil {
		return nil, at, err
	}
	link, err := remote.NextPage(res)
	if err != nil {
		return nil, at, err
	}
	next = cursor{Path: at.Path, Last: at.Last, Read: at.Read + len(items)}
	if len(items) > 0 {
		next.Last = items[len(items)-1].id()
	}
	total, uncounted := strconv.Atoi(res.Header.Get("X-Total-Count"))
	switch {
	case link != nil && link.Query().Encode() != at.Query.Encode():
		next.Query = link.Query()
	case link != nil:
		return nil, at, model.Unavailable.Errorf("the forge's pages lead in a circle")
	case f.isGitea() && next.Last != at.Last && (uncounted != nil || next.Read < total):
		// Some of Gitea's lists have no links, and some no pages.
		page, _ := strconv.Atoi(at.Query.Get("page"))
		next.Query = maps.Clone(at.Query)
		next.Query.Set("page", strconv.Itoa(max(page, 1)+1))
	}
	return items, next, nil
}

// maxComments bounds one list of a thread's.
const maxComments = 50_000

// comments returns all of one of a thread's lists.
func (f *forge) comments(ctx context.Context, path string) (map[int64]comment, error) {
	all := map[int64]comment{}
	for at, pages := f.newCursor(path, url.Values{}), 0; at.Query != nil && at.Read < maxComments && pages < maxComments/10; pages++ {
		page, next, err := nextPage[comment](ctx, f, at)
		if err != nil {
			return nil, err
		}
		for _, c := range page {
			all[c.ID] = c
		}
		at = next
	}
	return all, nil
}
