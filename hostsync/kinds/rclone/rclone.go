// Package rclone is the kind of host that is any remote of the installed rclone
// program. rclone keeps the credentials, and makes the connections.
package rclone

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

const example = "gdrive:Documents"

// Kind is "rclone".
var Kind = source.Kind{
	Name:    "rclone",
	Summary: "A remote of the installed rclone: Google Drive, Dropbox, OneDrive, SMB and others",
	Example: example,
	Local:   true,
	Settings: []source.Setting{
		{Name: "config", Help: "Absolute path of rclone.conf, if not the default"},
		{Name: "config_password", Help: "Password of an encrypted rclone.conf", Secret: true},
	},
	Open: open,
}

type host struct{ *remote.Shared[*daemon] }

func open(cfg source.Config) (source.Source, error) {
	if !cfg.Trusted {
		return nil, model.Forbidden.Errorf("only a server admin may add an rclone host")
	}
	// Parameters in the location, as in "name,pass=…:", would put credentials there.
	if name, _, ok := strings.Cut(cfg.Location, ":"); !ok || name == "" || strings.ContainsAny(name, ",=/") {
		return nil, model.Invalid.Errorf("the location must be a remote from `rclone listremotes` and a path, such as %s, without parameters", example)
	}
	if file := cfg.Options["config"]; file != "" && !filepath.IsAbs(file) {
		return nil, model.Invalid.Errorf("the option config must be an absolute path")
	}
	return host{remote.NewShared(func(ctx context.Context) (*daemon, error) { return start(ctx, cfg) })}, nil
}

func (host) Traits() source.Traits { return source.Traits{Parallel: 4, Rescan: 15 * time.Minute} }

// item is a file or a folder as rclone describes it.
type item struct {
	Name    string
	Size    int64
	ModTime string
	IsDir   bool
}

func (i item) entry(path string) source.Entry {
	modified, _ := time.Parse(time.RFC3339Nano, i.ModTime) // some folders have none
	entry := source.Entry{Path: path, Dir: i.IsDir, Size: i.Size, Modified: modified, Version: fmt.Sprintf("%x-%x", i.Size, modified.UnixNano())}
	if strings.ContainsRune(i.Name, '\uFFFD') {
		entry.Skip = "name that rclone cannot pass on"
	}
	return entry
}

func (h host) List(ctx context.Context, _ source.Request) (source.Listing, error) {
	top, err := h.readDir(ctx, "")
	return source.Listing{ReadDir: func(ctx context.Context, dir string) ([]source.Entry, error) {
		if dir == "" {
			return top, nil
		}
		return h.readDir(ctx, dir)
	}}, err
}

func (h host) readDir(ctx context.Context, dir string) (entries []source.Entry, err error) {
	var answer struct{ List []item }
	// Some backends only count an error for what they cannot read, and leave it out of the list.
	var stats struct {
		Errors    int
		LastError string
	}
	err = h.Do(ctx, func(d *daemon) error {
		group := rand.Text()
		err := d.call(ctx, "operations/list", arguments{"remote": source.Unescape(dir), "_group": group}, &answer)
		if err == nil {
			err = d.call(ctx, "core/stats", arguments{"group": group}, &stats)
		}
		if err == nil && stats.Errors > 0 {
			err = complaint(stats.LastError)
		}
		return err
	})
	seen := map[string]bool{} // Google Drive allows two files of one name
	for _, i := range answer.List {
		if remote.IsSegment(i.Name) && !seen[i.Name] {
			seen[i.Name] = true
			entries = append(entries, i.entry(source.Join(dir, source.Escape(i.Name))))
		}
	}
	return entries, err
}

func (h host) Stat(ctx context.Context, path string) (source.Entry, error) {
	var answer struct{ Item *item }
	err := h.Do(ctx, func(d *daemon) error {
		return d.call(ctx, "operations/stat", arguments{"remote": source.Unescape(path)}, &answer)
	})
	if err == nil && answer.Item != nil {
		return answer.Item.entry(path), nil
	}
	if path == "" {
		return source.Entry{}, cmp.Or(err, complaint("directory not found"))
	}
	if err != nil { // as for a path below a file
		if parent, parentErr := h.Stat(ctx, source.Parent(path)); parentErr != nil || parent.Dir {
			return source.Entry{}, cmp.Or(parentErr, err)
		}
	}
	_, err = h.readDir(ctx, "")
	return source.Entry{}, cmp.Or(err, remote.Missing(path))
}

func (h host) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	var file io.ReadCloser
	release, err := h.Hold(ctx, func(d *daemon) (err error) {
		file, err = d.download(ctx, source.Unescape(path))
		return err
	})
	if err == nil {
		return remote.Download(ctx, file, -1, func() error {
			defer release()
			return file.Close()
		}), nil
	}
	entry, statErr := h.Stat(ctx, path)
	if statErr == nil && entry.Dir {
		statErr = remote.NoDocument(entry)
	}
	return nil, cmp.Or(statErr, err)
}
