//go:build integration

package rclone

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"golang.org/x/net/webdav"

	"inseam/hostsync/source"
	"inseam/hostsync/sourcetest"
	"inseam/hostsync/sourcetest/servers"
	"inseam/storage/model"
)

func config(t *testing.T, location, remotes string) source.Config {
	dir := t.TempDir()
	sourcetest.OnDisk(t, nil, dir).Put(sourcetest.Files{"rclone.conf": remotes})
	cfg := sourcetest.Config(t, Kind, location, sourcetest.Settings{"config": filepath.Join(dir, "rclone.conf")}, new(sourcetest.Wire))
	cfg.Trusted = true
	return cfg
}

func TestConforms(t *testing.T) {
	sourcetest.Run(t, func(t *testing.T) sourcetest.Host {
		dir := filepath.Join(t.TempDir(), "a [root], odd")
		return sourcetest.OnDisk(t, sourcetest.Open(t, Kind, config(t, "disk:"+dir, "[disk]\ntype = local\n")), dir)
	}, sourcetest.Allowances{Names: []string{sourcetest.NotUTF8}, OpaqueLinks: true, CoarseVersions: true})
}

func TestProviderThatRefusesOrStops(t *testing.T) {
	server := servers.Rclone(t, "webdav")
	name, dir := server.NewRoot(t)
	remotes := "[dav]\ntype = webdav\nurl = http://" + server.Address + "\nuser = " + servers.User + "\npass = "
	sourcetest.Refused(t, Kind, config(t, "dav:"+name, remotes+servers.Run(t, "rclone", "obscure", "hunter2")), model.Unavailable, "401")

	src := sourcetest.Open(t, Kind, config(t, "dav:"+name, remotes+servers.Run(t, "rclone", "obscure", servers.Password)))
	sourcetest.OnDisk(t, src, dir).Put(sourcetest.Files{"d/a.md": "a"})
	for range 2 {
		if got, err := sourcetest.Read(t.Context(), src, "d/a.md"); got != "a" {
			t.Errorf("read %q (%v)", got, err)
		}
		// A daemon that died is replaced.
		sourcetest.Must(t, src.(host).Do(t.Context(), func(d *daemon) error { d.stop(); return nil }))
	}
	server.Stop()
	if _, err := sourcetest.Read(t.Context(), src, "d/a.md"); err == nil || model.KindOf(err) != model.Unavailable {
		t.Errorf("with the provider off: %v", err)
	}
}

func TestAListThatLeavesAFileOutIsNoList(t *testing.T) {
	dir := t.TempDir()
	src := sourcetest.Open(t, Kind, config(t, "disk:"+dir, "[disk]\ntype = local\ncopy_links = true\n"))
	sourcetest.OnDisk(t, src, dir).Put(sourcetest.Files{"a.md": "a"})
	sourcetest.Must(t, os.Symlink("unplugged/b.md", filepath.Join(dir, "b.md")))
	if entries, err := sourcetest.Walk(t.Context(), src); err == nil {
		t.Errorf("listed %v", entries)
	}
}

func TestFilesOfUnknownSize(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		get := r.Method == http.MethodGet
		switch {
		case r.URL.Path == "/":
			_, _ = io.WriteString(w, `<html><a href="whole">.</a><a href="cut">.</a><a href="withheld">.</a></html>`)
		case get && r.URL.Path == "/withheld":
			w.WriteHeader(http.StatusForbidden)
		default:
			_, _ = io.WriteString(w, "exported")
			w.(http.Flusher).Flush()
			if get && r.URL.Path == "/cut" {
				panic(http.ErrAbortHandler)
			}
		}
	}))
	defer server.Close()
	src := sourcetest.Open(t, Kind, config(t, "web:", "[web]\ntype = http\nurl = "+server.URL))
	if entries, err := sourcetest.Walk(t.Context(), src); entries["whole"].Size != -1 {
		t.Fatalf("listed %v (%v)", entries, err)
	}
	for path, want := range map[string]error{"whole": nil, "cut": model.Unavailable, "withheld": model.Forbidden} {
		if got, err := sourcetest.Read(t.Context(), src, path); !errors.Is(err, want) || err == nil && got != "exported" {
			t.Errorf("%s gives %q (%v)", path, got, err)
		}
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	sourcetest.Refused(t, Kind, config(t, "absent:", ""), model.Unavailable, "didn't find section in config file")
	sourcetest.Refused(t, Kind, config(t, ":sftp,pass=hunter2:", ""), model.Invalid, "without parameters")
	misplaced := config(t, "disk:", "")
	misplaced.Options["config"] += ".absent"
	sourcetest.Refused(t, Kind, misplaced, model.Unavailable, "rclone.conf.absent")
	untrusted := config(t, "disk:", "")
	untrusted.Trusted = false
	sourcetest.Refused(t, Kind, untrusted, model.Forbidden, "admin")
	t.Setenv("PATH", t.TempDir())
	sourcetest.Refused(t, Kind, config(t, "disk:", ""), model.Unavailable, "must be installed")
}

// overFront is a host whose provider is a WebDAV server behind a front.
func overFront(t *testing.T, wrap func(http.Handler) http.Handler) sourcetest.Host {
	dir := t.TempDir()
	front := sourcetest.NewFront(t, wrap(&webdav.Handler{FileSystem: webdav.Dir(dir), LockSystem: webdav.NewMemLS()}))
	src := sourcetest.Open(t, Kind, config(t, "dav:", "[dav]\ntype = webdav\npacer_min_sleep = 0s\nurl = "+front.URL))
	host := sourcetest.OnDisk(t, src, dir).Behind(front)
	host.Cut = front.Cut
	return host
}

// rclone itself reads Retry-After, where its backend knows how.
func TestCopesWithFaults(t *testing.T) {
	sourcetest.RunFaults(t, func(t *testing.T) sourcetest.Host {
		return overFront(t, func(dav http.Handler) http.Handler { return dav })
	}, sourcetest.Allowances{NoRetryAfter: true})
}

func TestAThrottledDownloadIsTriedAgain(t *testing.T) {
	var downloads atomic.Int32
	host := overFront(t, func(dav http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet && downloads.Add(1) <= 5 { // more than rclone's own tries
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			dav.ServeHTTP(w, r)
		})
	})
	host.Put(sourcetest.Files{"a.md": "a"})
	if got, err := sourcetest.Read(t.Context(), host.Source, "a.md"); got != "a" {
		t.Errorf("read %q (%v)", got, err)
	}
}
