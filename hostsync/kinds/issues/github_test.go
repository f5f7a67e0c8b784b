package issues

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"inseam/hostsync/sourcetest"
)

type object = map[string]any

// gitHub follows GitHub's OpenAPI description (github/rest-api-description) for one
// repository: its parameters and their defaults, its nullable members, its statuses, and
// the paging and rate limits of its manual. It is served as an Enterprise Server is.
type gitHub struct {
	*sourcetest.Front
	mu sync.Mutex
	// skew is how far its clock is ahead.
	skew time.Duration
	// The lists are in the order of creation.
	issues, comments, lineComments, reviews []object
	ids                                     int
	// maxPage bounds per_page; past maxDepth pages, a feed of comments is refused.
	maxPage, maxDepth int
	// quota is for each second, and 0 for none.
	quota, used, refused int
	reset                int64
	// sent counts the items in replies.
	sent, requests int
	// onRequest runs with mu held.
	onRequest func(*http.Request)
}

const mockToken = "a-token-of-the-test"

func newGitHub(t *testing.T) *gitHub {
	g := &gitHub{maxPage: 100, maxDepth: 400, onRequest: func(*http.Request) {}}
	mux := http.NewServeMux()
	const repository = "GET /api/v3/repos/ada/engine"
	mux.HandleFunc(repository, func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(object{"id": 7, "open_issues_count": len(where(g.issues, "state", "open"))})
	})
	mux.HandleFunc(repository+"/issues", func(w http.ResponseWriter, r *http.Request) {
		issues := slices.Clone(g.issues)
		if r.FormValue("state") != "all" {
			issues = where(issues, "state", "open")
		}
		slices.Reverse(issues)
		g.page(w, r, issues, 1<<30)
	})
	mux.HandleFunc(repository+"/issues/{number}", func(w http.ResponseWriter, r *http.Request) {
		if found := where(g.issues, "number", r.PathValue("number")); len(found) > 0 {
			_ = json.NewEncoder(w).Encode(found[0])
		} else {
			w.WriteHeader(http.StatusGone)
		}
	})
	for path, list := range map[string]*[]object{
		"/issues/comments": &g.comments, "/issues/{number}/comments": &g.comments,
		"/pulls/comments": &g.lineComments, "/pulls/{number}/comments": &g.lineComments, "/pulls/{number}/reviews": &g.reviews,
	} {
		mux.HandleFunc(repository+path, func(w http.ResponseWriter, r *http.Request) {
			if number := r.PathValue("number"); number != "" {
				g.page(w, r, where(*list, "thread", number), 1<<30)
			} else {
				g.page(w, r, *list, g.maxDepth)
			}
		})
	}
	g.Front = sourcetest.NewFront(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.onRequest(r)
		if g.admit(w, r) {
			mux.ServeHTTP(w, r)
		}
	}))
	return g
}

func where(list []object, key, value string) []object {
	return slices.DeleteFunc(slices.Clone(list), func(o object) bool { return fmt.Sprint(o[key]) != value })
}

func (g *gitHub) now() time.Time { return time.Now().Add(g.skew).UTC().Truncate(time.Second) }

func (g *gitHub) admit(w http.ResponseWriter, r *http.Request) bool {
	g.requests++
	w.Header().Set("Date", g.now().Format(http.TimeFormat))
	if now := g.now().Unix(); now >= g.reset {
		g.reset, g.used = now+1, 0
	}
	g.used++
	if g.quota > 0 {
		w.Header().Set("X-RateLimit-Remaining", strconv.Itoa(max(g.quota-g.used, 0)))
		w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(g.reset, 10))
	}
	switch given := r.Header.Get("Authorization"); {
	case g.quota > 0 && g.used > g.quota:
		g.refused++
		http.Error(w, `{"message": "API rate limit exceeded"}`, http.StatusForbidden)
	case given == "":
		http.Error(w, `{"message": "Not Found"}`, http.StatusNotFound)
	case given != "Bearer "+mockToken:
		http.Error(w, `{"message": "Bad credentials"}`, http.StatusUnauthorized)
	default:
		return true
	}
	return false
}

func (g *gitHub) page(w http.ResponseWriter, r *http.Request, list []object, maxDepth int) {
	if since, err := time.Parse(time.RFC3339, r.FormValue("since")); err == nil {
		list = slices.DeleteFunc(slices.Clone(list), func(o object) bool { return o["updated_at"].(time.Time).Before(since) })
	}
	size, err := strconv.Atoi(r.FormValue("per_page"))
	if err != nil {
		size = 30
	}
	page, _ := strconv.Atoi(r.FormValue("page"))
	size, page = min(size, g.maxPage), max(page, 1)
	if page > maxDepth {
		http.Error(w, `{"message": "pagination is limited for this resource"}`, http.StatusUnprocessableEntity)
		return
	}
	if page*size < len(list) {
		next := r.URL.Query()
		next.Set("page", strconv.Itoa(page+1))
		w.Header().Set("Link", fmt.Sprintf(`<%s/api/v3/repositories/7/list?%s>; rel="next", <%[1]s>; rel="last"`, g.URL, next.Encode()))
	}
	list = list[min((page-1)*size, len(list)):min(page*size, len(list))]
	g.sent += len(list)
	_ = json.NewEncoder(w).Encode(append([]object{}, list...))
}

// with changes the repository between two requests.
func (g *gitHub) with(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
}

func (g *gitHub) newPost(members object) object {
	g.ids++
	post := object{"id": g.ids, "user": object{"login": "ada"}, "body": nil, "created_at": g.now(), "updated_at": g.now()}
	maps.Copy(post, members)
	return post
}

func (g *gitHub) open(members object) object {
	issue := g.newPost(object{"number": g.ids + 1, "title": "A title", "state": "open", "labels": []any{}, "milestone": nil, "comments": 0})
	issue["html_url"] = fmt.Sprint(g.URL, "/ada/engine/issues/", issue["number"])
	maps.Copy(issue, members)
	g.issues = append(g.issues, issue)
	return issue
}

func (g *gitHub) edit(post, members object) {
	maps.Copy(post, members)
	post["updated_at"] = g.now()
}

// say adds to a list of comments. Its member thread is the mock's own.
func (g *gitHub) say(list *[]object, issue, members object) object {
	comment := g.newPost(members)
	comment["thread"] = issue["number"]
	if list == &g.comments {
		comment["issue_url"] = fmt.Sprint(g.URL, "/api/v3/repos/ada/engine/issues/", issue["number"])
		issue["comments"] = issue["comments"].(int) + 1
	} else {
		comment["pull_request_url"] = fmt.Sprint(g.URL, "/api/v3/repos/ada/engine/pulls/", issue["number"])
	}
	g.edit(issue, nil)
	*list = append(*list, comment)
	return comment
}

func remove(list *[]object, post object) {
	*list = slices.DeleteFunc(*list, func(o object) bool { return o["id"] == post["id"] })
}
