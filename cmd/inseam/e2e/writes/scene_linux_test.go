package writes

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

type (
	args  = inseamtest.Args
	files = map[string]string
)

const password = "a long enough password"

// scene is a writable host called notes, an agent, and its person at the console.
type scene struct {
	*testing.T
	*inseamtest.Agent
	server  *inseamtest.Server
	dir     string
	browser *http.Client
}

// disks has, for each kind of host on a file system, the way to add s.dir as one.
var disks = map[string]func(s *scene){
	"folder": func(s *scene) { s.run("host", "add", "folder", "notes", s.dir, "--writable") },
	"device": func(s *scene) {
		device := inseamtest.New(s).Start("link", s.server.URL+"/mcp", s.dir, "--writable")
		s.must(inseamtest.Decide(device.Await(`(http\S+/activate\S+)\s`), "owner", password, "approve"))
		inseamtest.Eventually(s, "the device is linked", func() bool { return s.server.Site.Run("host", "sync", "notes").Code == 0 })
	},
}

func newScene(t *testing.T, kind string, content files) *scene {
	s := &scene{T: t, server: inseamtest.New(t).Serve(), dir: inseamtest.Folder(t, "notes", content)}
	if o := s.server.Site.Feed(password, "user", "add", "owner", "--admin", "--password-stdin"); o.Code != 0 {
		t.Fatal(o.Stderr)
	}
	disks[kind](s)
	s.sync()
	s.Agent = s.server.Agent("test", "--scopes", "search,read,write")
	return s
}

// onEachDisk runs a test on each kind of host.
func onEachDisk(t *testing.T, content files, test func(s *scene, kind string)) {
	t.Parallel()
	for kind := range disks {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(newScene(t, kind, content), kind)
		})
	}
}

func (s *scene) run(command ...string) { s.Helper(); s.server.Site.Must(command...) }
func (s *scene) sync()                 { s.Helper(); s.run("host", "sync", "notes") }
func (s *scene) path(p string) string  { return filepath.Join(s.dir, p) }
func (s *scene) put(p, text string)    { s.Helper(); inseamtest.WriteFile(s, s.path(p), text) }

func (s *scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *scene) onDisk(p string) string {
	s.Helper()
	data, err := os.ReadFile(s.path(p))
	s.must(err)
	return string(data)
}

// expectTree checks the names of all files and folders, given in order.
func (s *scene) expectTree(want string) {
	s.Helper()
	var names []string
	s.must(filepath.WalkDir(s.dir, func(p string, _ os.DirEntry, err error) error {
		names = append(names, strings.TrimPrefix(p, s.dir+"/"))
		return err
	}))
	if got := strings.Join(names[1:], " "); got != want {
		s.Errorf("the host has %q, want %q", got, want)
	}
}

var (
	csrfField   = regexp.MustCompile(`name="csrf" value="([^"]+)"`)
	changeField = regexp.MustCompile(`name="change" value="([^"]+)"`)
)

func (s *scene) page(response *http.Response, err error) (at, text string) {
	s.Helper()
	s.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	s.must(err)
	return response.Request.URL.String(), html.UnescapeString(string(body))
}

func (s *scene) activity() (at, text string) {
	if s.browser == nil {
		jar, _ := cookiejar.New(nil)
		s.browser = &http.Client{Jar: jar, Timeout: inseamtest.Patience}
		s.Cleanup(s.browser.CloseIdleConnections)
		at, text := s.activity()
		s.page(s.browser.PostForm(at, url.Values{"do": {"password"}, "name": {"owner"}, "password": {password}, "csrf": csrfField.FindStringSubmatch(text)[1:]}))
	}
	return s.page(s.browser.Get(s.server.URL + "/activity"))
}

// newest returns the id of the newest change that can be undone.
func (s *scene) newest() string {
	s.Helper()
	_, text := s.activity()
	id := changeField.FindStringSubmatch(text)
	if id == nil {
		s.Fatalf("nothing can be undone: %s", text)
	}
	return id[1]
}

// tryUndo presses a change's button, and returns the page that follows.
func (s *scene) tryUndo(id string) string {
	s.Helper()
	at, text := s.activity()
	_, text = s.page(s.browser.PostForm(at, url.Values{"do": {"undo"}, "change": {id}, "csrf": csrfField.FindStringSubmatch(text)[1:]}))
	return text
}

func (s *scene) undo(id string) {
	s.Helper()
	if text := s.tryUndo(id); !strings.Contains(text, "Undone: ") {
		s.Fatalf("it was not undone: %s", text[max(strings.Index(text, "<main"), 0):])
	}
}

// change calls a tool, and returns the id by which that can be undone.
func (s *scene) change(tool string, in args) string {
	s.Helper()
	s.Must(tool, in)
	return s.newest()
}
