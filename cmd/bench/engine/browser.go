package engine

import (
	"context"
	"crypto/rand"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
)

var formToken = regexp.MustCompile(`name="csrf" value="([^"]*)"`)

// Browser is the server's owner, signed in to its pages.
type Browser struct {
	client *http.Client
	origin string
}

// SignIn gives the server an owner, who signs in. It works once for each store.
func (s *Inseam) SignIn(ctx context.Context) (*Browser, error) {
	const name = "owner"
	password := rand.Text()
	add := exec.CommandContext(ctx, s.binary, "user", "add", name, "--admin", "--password-stdin", "--data", s.data())
	add.Stdin = strings.NewReader(password)
	if out, err := add.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("user add: %w: %s", err, out)
	}
	jar, _ := cookiejar.New(nil) // never fails
	b := &Browser{&http.Client{Jar: jar}, "http://" + s.address}
	return b, b.submit("/sign-in", url.Values{"do": {"password"}, "name": {name}, "password": {password}})
}

// Get returns the page at a path, which may have a query.
func (b *Browser) Get(path string) (string, error) { return readPage(b.client.Get(b.origin + path)) }

func (b *Browser) submit(path string, form url.Values) error {
	page, err := b.Get(path)
	if err != nil {
		return err
	}
	if token := formToken.FindStringSubmatch(page); token != nil {
		form.Set("csrf", html.UnescapeString(token[1]))
	}
	_, err = readPage(b.client.PostForm(b.origin+path, form))
	return err
}

func readPage(reply *http.Response, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	page, err := io.ReadAll(reply.Body)
	if err == nil && reply.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s", reply.Request.Method, reply.Request.URL.Path, reply.Status)
	}
	return string(page), err
}
