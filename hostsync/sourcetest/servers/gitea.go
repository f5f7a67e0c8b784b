//go:build integration

package servers

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"inseam/hostsync/sourcetest"
)

// Forge is a Gitea, whose one user's token is in its Settings.
type Forge struct{ *Server }

// Gitea lists at most maxPage items a page.
func Gitea(t *testing.T, maxPage int) Forge {
	s := newServer(t)
	config := s.write(t, "app.ini", `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = %s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %s
ROOT_URL = http://%s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = %[1]s/gitea.db
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = %[4]d
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`, s.Dir, s.port(), s.Address, maxPage)
	s.start(t, syscall.SIGKILL, "gitea", "web", "--config", config)
	said := Run(t, "gitea", "admin", "user", "create", "--config", config, "--username", User, "--password", Password,
		"--email", "ada@example.org", "--must-change-password=false", "--access-token")
	_, token, _ := strings.Cut(said, "created... ")
	token, _, _ = strings.Cut(token, "\n")
	s.Settings = sourcetest.Settings{"token": token}
	return Forge{s}
}

// Call makes a request of the API that has to succeed, and returns the reply's numbers.
func (f Forge) Call(t *testing.T, method, path string, members map[string]any) (reply struct{ ID, Number int }) {
	t.Helper()
	body, err := json.Marshal(members)
	sourcetest.Must(t, err)
	req, err := http.NewRequestWithContext(t.Context(), method, "http://"+f.Address+"/api/v1"+path, bytes.NewReader(body))
	sourcetest.Must(t, err)
	req.Header.Set("Authorization", "token "+f.Settings["token"])
	req.Header.Set("Content-Type", "application/json")
	res, err := http.DefaultClient.Do(req)
	sourcetest.Must(t, err)
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	if err != nil || res.StatusCode/100 != 2 {
		t.Fatalf("%s %s: %s %s (%v)", method, path, res.Status, text, err)
	}
	_ = json.Unmarshal(text, &reply) // Some replies are empty.
	return reply
}

// NewRepository makes a private repository, and returns its path in the API.
func (f Forge) NewRepository(t *testing.T, name string, withCommit bool) string {
	f.Call(t, http.MethodPost, "/user/repos", map[string]any{"name": name, "private": true, "auto_init": withCommit, "default_branch": "main"})
	return "/repos/" + User + "/" + name
}

// Fill gives a new repository issues of a day ago, each with a comment. It writes to
// the database, as the API would take minutes for thousands.
func (f Forge) Fill(t *testing.T, name string, count int) {
	Run(t, "sqlite3", "-cmd", ".timeout 60000", filepath.Join(f.Dir, "gitea.db"), fmt.Sprintf(`
INSERT INTO issue (repo_id, "index", poster_id, name, content, is_closed, is_pull, num_comments, created_unix, updated_unix)
  SELECT id, value, owner_id, 'Issue ' || value, 'The topic' || value || ' fails', value %% 2, 0, 1, unixepoch() - 86400, unixepoch() - 86400
  FROM repository, generate_series(1, %d) WHERE name = '%s';
INSERT INTO comment (type, poster_id, issue_id, content, created_unix, updated_unix)
  SELECT 0, poster_id, id, 'See remark' || "index", created_unix, created_unix FROM issue WHERE repo_id = (SELECT id FROM repository WHERE name = '%[2]s');`, count, name))
}
