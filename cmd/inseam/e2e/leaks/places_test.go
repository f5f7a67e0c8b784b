package leaks

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

const signInPassword = "a long enough password"

// A served is the folder notes, as a host of the server's own or of a linked device.
type served struct {
	site    *inseamtest.Site
	agent   *inseamtest.Agent
	restart func(meanwhile func())
}

// places serve a folder from a process that has env in its environment.
var places = map[string]func(t *testing.T, dir string, env ...string) served{"server": onServer, "device": onDevice}

func onServer(t *testing.T, dir string, env ...string) served {
	site := inseamtest.New(t)
	site.Env = env
	server := site.Serve(dir)
	site.Must("host", "sync", "notes")
	return served{site, server.Agent("test"), func(meanwhile func()) { server.Stop(); meanwhile(); server.Restart() }}
}

func onDevice(t *testing.T, dir string, env ...string) served {
	server, laptop := inseamtest.New(t).Serve(), inseamtest.New(t)
	laptop.Env = env
	addAdmin(t, server.Site, "owner")
	device := laptop.Start("link", server.URL, dir)
	if err := inseamtest.Decide(device.Await(`(http\S+/activate\S+)\s`), "owner", signInPassword, "approve"); err != nil {
		t.Fatal(err)
	}
	awaitLink := func() {
		device.Await(`(Linked)`)
		inseamtest.Eventually(t, "the device syncs", func() bool { return server.Site.Run("host", "sync", "notes").Code == 0 })
	}
	awaitLink()
	return served{server.Site, server.Agent("test"), func(meanwhile func()) {
		device.Stop()
		meanwhile()
		device = laptop.Start("link", server.URL, dir)
		awaitLink()
	}}
}

func onServerAndDevice(t *testing.T, makeFolder func(*testing.T) string, test func(t *testing.T, s served, dir string)) {
	t.Parallel()
	for name, serve := range places {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := makeFolder(t)
			test(t, serve(t, dir), dir)
		})
	}
}

func addAdmin(t *testing.T, site *inseamtest.Site, name string) {
	t.Helper()
	if o := site.Feed(signInPassword, "user", "add", name, "--admin", "--password-stdin"); o.Code != 0 {
		t.Fatal(o.Stderr)
	}
}

// signIn returns a function that gets pages of the console as the owner.
func signIn(t *testing.T, server *inseamtest.Server) func(path string) string {
	addAdmin(t, server.Site, "owner")
	jar, _ := cookiejar.New(nil) // It never fails.
	browser := &http.Client{Jar: jar, Timeout: inseamtest.Patience}
	t.Cleanup(browser.CloseIdleConnections)
	var at string
	read := func(response *http.Response, err error) string {
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if at = response.Request.URL.String(); err != nil || response.StatusCode != http.StatusOK {
			t.Fatalf("%s gave %s (%v)", at, response.Status, err)
		}
		return string(body)
	}
	open := func(path string) string { return read(browser.Get(server.URL + path)) }
	csrf := regexp.MustCompile(`name="csrf" value="([^"]+)"`).FindStringSubmatch(open("/"))
	if csrf == nil {
		t.Fatalf("%s has no form", at)
	}
	read(browser.PostForm(at, url.Values{"do": {"password"}, "name": {"owner"}, "password": {signInPassword}, "csrf": {html.UnescapeString(csrf[1])}}))
	return open
}
