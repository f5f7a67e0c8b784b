//go:build integration

package issues

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"inseam/hostsync/sourcetest"
	"inseam/hostsync/sourcetest/servers"
	"inseam/storage/model"
)

func TestOnGitea(t *testing.T) {
	t.Parallel()
	gitea := servers.Gitea(t, 5)
	t.Run("faults", func(t *testing.T) {
		sourcetest.RunFaults(t, func(t *testing.T) sourcetest.Host { return behindFront(t, gitea) }, sourcetest.Allowances{Rendered: true})
	})
	t.Run("threads", func(t *testing.T) { followsThreads(t, gitea) })
}

func behindFront(t *testing.T, gitea servers.Forge) sourcetest.Host {
	name, numbers := rand.Text(), map[string]int{}
	api := gitea.NewRepository(t, name, false)
	front, wire := sourcetest.NewFront(t, sourcetest.Relay(t, "http://"+gitea.Address)), new(sourcetest.Wire)
	return sourcetest.Host{
		Source: sourcetest.Open(t, Kind, sourcetest.Config(t, Kind, front.URL+"/ada/"+name, gitea.Settings, wire)),
		Locate: func(name string) string { return fmt.Sprintf("issues/%d.md", numbers[name]) },
		Put: func(files sourcetest.Files) {
			for name, text := range files {
				if numbers[name] == 0 {
					numbers[name] = gitea.Call(t, http.MethodPost, api+"/issues", object{"title": name, "body": text}).Number
				} else {
					gitea.Call(t, http.MethodPatch, fmt.Sprint(api, "/issues/", numbers[name]), object{"body": text})
				}
			}
		},
	}.Over(wire).Behind(front)
}

func followsThreads(t *testing.T, gitea servers.Forge) {
	api := gitea.NewRepository(t, "engine", true)
	call := func(method, path string, members object) int { return gitea.Call(t, method, api+path, members).ID }
	label := call(http.MethodPost, "/labels", object{"name": "needs work", "color": "#ff0000"})
	call(http.MethodPost, "/issues", object{"title": "It crashes", "labels": []int{label}})
	call(http.MethodPost, "/issues", object{"title": "spam", "closed": true})
	var comments []int
	for i := range 7 {
		comments = append(comments, call(http.MethodPost, "/issues/1/comments", object{"body": fmt.Sprint("remark", i)}))
	}
	call(http.MethodPost, "/contents/main.go", object{"content": "eAo=", "new_branch": "fix"})
	call(http.MethodPost, "/pulls", object{"title": "Fix it", "head": "fix", "base": "main"})
	call(http.MethodPost, "/issues/3/comments", object{"body": "walrus"})
	cfg := sourcetest.Config(t, Kind, "http://"+gitea.Address+"/ada/engine.git", gitea.Settings, new(sourcetest.Wire))
	src := sourcetest.Open(t, Kind, cfg)
	entries, text := syncAll(t, src)
	says(t, text, "It crashes", "spam", "remark0", "remark6", "Pull request by ada", "walrus")
	if tags := entries["issues/1.md"].Fields.Values("tag"); !slices.Equal(tags, []string{"needs work", "open"}) {
		t.Errorf("the tags are %q", tags)
	}

	call(http.MethodPost, "/pulls/3/reviews", object{"event": "COMMENT", "body": "heron", "comments": []object{{"path": "main.go", "new_position": 1, "body": "otter"}}})
	call(http.MethodPatch, fmt.Sprint("/issues/comments/", comments[0]), object{"body": "badger"})
	call(http.MethodPatch, "/issues/1", object{"state": "closed"})
	_, text = syncAll(t, src)
	says(t, text, "heron", "commented on main.go", "otter", "badger", "-remark0", "walrus")

	call(http.MethodDelete, "/issues/2", nil)
	call(http.MethodDelete, fmt.Sprint("/issues/comments/", comments[6]), nil)
	entries, text = syncAll(t, src)
	says(t, text, "-spam", "-remark6", "remark5", "otter")
	if tags := entries["issues/1.md"].Fields.Values("tag"); !slices.Contains(tags, "closed") {
		t.Errorf("the tags are %q", tags)
	}

	cfg.Secrets["token"] = ""
	sourcetest.Refused(t, Kind, cfg, model.Unavailable, "private")
	cfg.Secrets["token"] = "hunter2"
	sourcetest.Refused(t, Kind, cfg, model.Forbidden, "refused the credential")
}
