package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

// server reaches a repository's git-upload-pack. go-git's own transports are
// not used: they dial for themselves and read the environment.
type server interface {
	start(ctx context.Context) (*session, error)
	io.Closer
}

// session is one conversation: an advertisement, then at most one request.
type session struct {
	advertised io.Reader
	ask        func(request []byte) (io.Reader, error)
	// finish ends it, and may give a better cause for err.
	finish func(err error) error
}

func newServer(cfg source.Config) (server, error) {
	location := strings.TrimSpace(cfg.Location)
	if dir := strings.TrimPrefix(location, "file://"); filepath.IsAbs(dir) {
		if !cfg.Trusted {
			return nil, model.Forbidden.Errorf("only a server admin may add a repository on the server's own disk")
		}
		return localServer(dir), nil
	}
	if !strings.Contains(location, ":") {
		return nil, model.Invalid.Errorf("the location must be a URL such as %s, git@host:path, or an absolute path", example)
	}
	u, err := remote.ParseSSH(location, example, "ssh", "https", "http")
	if err != nil {
		return nil, err
	}
	if u.Scheme == "ssh" {
		ssh, err := remote.NewSSH(cfg, u)
		return sshServer{ssh, repositoryPath(u.Path)}, err
	}
	password := strings.TrimSpace(cfg.Secrets[remote.Password.Name])
	if u.User != nil && password == "" {
		return nil, model.Invalid.Errorf("the location has a user name or a token, but there is no secret %s; a token belongs there", remote.Password.Name)
	}
	s := &httpServer{user: cmp.Or(remote.UserOf(cfg, u), "git"), password: password, url: u}
	u.User = nil
	s.HTTP, err = remote.NewHTTP(cfg)
	return s, err
}

// repositoryPath is a URL's path as git sends it. Forges want no ~/ in front.
func repositoryPath(p string) string {
	if rest, inHome := strings.CutPrefix(p, "/~/"); inHome && !strings.HasPrefix(rest, "-") {
		return rest
	}
	if strings.HasPrefix(p, "/~") {
		return p[1:]
	}
	return p
}

type httpServer struct {
	remote.HTTP
	url            *url.URL
	user, password string
}

func (s *httpServer) start(ctx context.Context) (*session, error) {
	refs, err := s.send(ctx, http.MethodGet, s.url.JoinPath("info/refs").String()+"?service=git-upload-pack", nil)
	if err != nil {
		return nil, err
	}
	body := refs.Body
	if !strings.HasPrefix(refs.Header.Get("Content-Type"), "application/x-git-upload-pack-advertisement") {
		remote.Discard(refs)
		return nil, errNotGit
	}
	return &session{
		advertised: body,
		ask: func(request []byte) (io.Reader, error) {
			remote.Discard(refs)
			moved := refs.Request.URL.ResolveReference(&url.URL{Path: "../git-upload-pack"})
			res, err := s.send(ctx, http.MethodPost, moved.String(), request)
			if err == nil {
				body = res.Body
			}
			return body, err
		},
		finish: func(err error) error {
			_ = body.Close() // it was read as far as it mattered
			return err
		},
	}, nil
}

func (s *httpServer) send(ctx context.Context, method, target string, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	// Some forges show their web pages to any other agent.
	req.Header.Set("User-Agent", "git/inseam")
	req.Header.Set("Accept", "*/*")
	if body != nil {
		req.Header.Set("Content-Type", "application/x-git-upload-pack-request")
		req.Header.Set("Accept", "application/x-git-upload-pack-result")
	}
	if s.password != "" && remote.SameOrigin(req.URL, s.url) {
		req.SetBasicAuth(s.user, s.password)
	}
	res, err := s.Follow(req)
	if err != nil || res.StatusCode == http.StatusOK {
		return res, err
	}
	remote.Discard(res)
	switch {
	case res.StatusCode == http.StatusNotFound:
		return nil, model.Unavailable.Errorf("there is no repository at %s, or the credential may not see it", s.url)
	case res.StatusCode == http.StatusUnauthorized && s.password == "":
		return nil, model.Forbidden.Errorf("the repository is private or does not exist; give an access token as the secret %s", remote.Password.Name)
	}
	return nil, remote.Refusal(res)
}

type sshServer struct {
	*remote.SSH
	path string
}

func (sshServer) Close() error { return nil }

func (s sshServer) start(ctx context.Context) (*session, error) {
	client, err := s.Connect(ctx)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = client.Close() })
	hangUp := func() {
		stop()
		_ = client.Close()
	}
	command, err := client.NewSession()
	if err != nil {
		hangUp()
		return nil, err
	}
	var complaint remote.Log
	command.Stderr = &complaint
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr, command.Start("git-upload-pack '"+strings.ReplaceAll(s.path, "'", `'\''`)+"'")); err != nil {
		hangUp()
		return nil, err
	}
	return converseWith(in, out, &complaint, command.Wait, hangUp), nil
}

// localServer is a repository on our own disk, which the installed git reads.
type localServer string

func (localServer) Close() error { return nil }

func (dir localServer) start(ctx context.Context) (*session, error) {
	ctx, kill := context.WithCancel(ctx)
	command := exec.CommandContext(ctx, "git", "upload-pack", string(dir))
	var complaint remote.Log
	command.Stderr, command.WaitDelay = &complaint, time.Second
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr, command.Start()); err != nil {
		kill()
		return nil, model.Unavailable.Errorf("a repository on this machine needs git installed: %w", err)
	}
	return converseWith(in, out, &complaint, command.Wait, kill), nil
}

// converseWith is the session with a running git-upload-pack.
func converseWith(in io.WriteCloser, out io.Reader, complaint *remote.Log, wait func() error, kill func()) *session {
	return &session{
		advertised: out,
		ask: func(request []byte) (io.Reader, error) {
			_, err := in.Write(request)
			return out, err
		},
		finish: func(err error) error {
			// A flush in place of a request says that we want nothing.
			_, _ = io.WriteString(in, "0000")
			_ = in.Close()
			defer kill()
			defer time.AfterFunc(time.Second, kill).Stop()
			_, _ = io.Copy(io.Discard, out)
			_ = wait()
			if said := complaint.String(); errors.Is(err, io.ErrUnexpectedEOF) && said != "" {
				return model.Unavailable.Errorf("git says: %s", said)
			}
			return err
		},
	}
}
