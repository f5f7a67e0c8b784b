package device

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"inseam/hostsync/exclude"
	"inseam/hostsync/kinds/folder"
	"inseam/hostsync/source"
	"inseam/storage/model"
	"inseam/storage/wait"
)

// After a failure the device dials again at doubling intervals between these. A
// connection that lasted lastRedial starts them over.
const (
	firstRedial = 250 * time.Millisecond
	lastRedial  = 15 * time.Second
)

// Client keeps a device's folders linked to one server.
type Client struct {
	// Server is an origin that the caller trusts with the files.
	Server string
	// Name is what the person sees this device called.
	Name             string
	Folders          []string
	Writable         bool
	Include, Exclude []string
	// DataDir keeps the credentials, and is never shown.
	DataDir string
	Log     *slog.Logger
	// Ask shows the person where to approve, and the code that they will see there.
	Ask func(page, code string)
	// Linked is called when a folder first connects, with its host's address.
	// Calls for several folders may overlap.
	Linked func(folder, host string)

	http *http.Client
}

// link is one folder's.
type link struct {
	*credential
	root  string
	rules *exclude.Rules
}

// Run asks for approval of the folders that have none, and keeps all connected. It
// returns nil when ctx ends, or the reasons once the server has refused them all.
func (c *Client) Run(ctx context.Context) (err error) {
	// A redirect could lead the credential, and then the files, anywhere.
	c.http = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if _, err := exclude.New(c.Include, c.Exclude); err != nil {
		return err
	}
	links, err := c.prepare()
	for _, l := range links {
		defer l.lock.Close()
	}
	if err != nil {
		return err
	}
	var running sync.WaitGroup
	var unapproved []*link
	failures := make([]error, len(links)+1)
	keep := func(l *link) {
		running.Go(func() { failures[slices.Index(links, l)] = c.keep(ctx, l) })
	}
	for _, l := range links {
		if l.Token == "" || c.Writable && !l.Writable || c.needsApproval(ctx, c.header(l)) {
			unapproved = append(unapproved, l)
		} else {
			keep(l)
		}
	}
	if len(unapproved) > 0 {
		if failures[len(links)] = c.approve(ctx, unapproved); failures[len(links)] == nil {
			for _, l := range unapproved {
				keep(l)
			}
		} else if len(unapproved) < len(links) && ctx.Err() == nil {
			c.Log.Error("some folders are not linked", "reason", failures[len(links)])
		}
	}
	running.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return errors.Join(failures...)
}

// prepare checks the folders, and locks their credentials.
func (c *Client) prepare() (links []*link, err error) {
	for _, given := range c.Folders {
		root, err := folder.RealPath(given)
		if err != nil {
			return links, err
		}
		if slices.ContainsFunc(links, func(l *link) bool { return l.root == root }) {
			continue
		}
		saved, err := lockCredential(c.DataDir, c.Server, source.Escape(root))
		if err != nil {
			return links, err
		}
		rules, err := exclude.Open(c.Include, c.Exclude, root, filepath.Join(filepath.Dir(saved.file), exclude.HistoryFile))
		links = append(links, &link{saved, root, rules})
		if err != nil {
			return links, err
		}
		// One that was linked before may be on a disk that is not mounted now.
		switch info, err := os.Stat(root); {
		case err == nil && !info.IsDir():
			return links, model.Invalid.Errorf("%s is a file; name the folder that holds it", given)
		case err != nil && saved.Token == "":
			return links, model.NotFound.Errorf("the folder cannot be linked: %w", err)
		}
		if _, err := folder.New(root, c.DataDir); err != nil {
			return links, err
		}
	}
	return links, nil
}

func (c *Client) header(l *link) http.Header {
	return Offer{Folder: l.Folder, Key: l.Key, Writable: c.Writable}.header(l.Token)
}

// keep connects a folder again and again, until ctx ends or the server refuses it.
func (c *Client) keep(ctx context.Context, l *link) error {
	log, linked, told := c.Log.With("folder", l.Folder), false, ""
	for delay := firstRedial; ; delay = min(2*delay, lastRedial) {
		disk, err := folder.New(l.root, c.DataDir)
		if err != nil {
			return err
		}
		conn, host, err := c.dial(ctx, c.header(l))
		if err == nil {
			if linked {
				log.Info("connected again")
			} else {
				c.Linked(l.Folder, host)
			}
			start := time.Now()
			err = (&share{folder: disk, rules: l.rules, writable: c.Writable, archives: archives{spoolDir: filepath.Join(c.DataDir, "cache")}}).serve(ctx, conn)
			if linked, told = true, ""; time.Since(start) > lastRedial {
				delay = firstRedial
			}
			err = errors.Join(fmt.Errorf("the connection ended: %w", err), disk.Close())
		}
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, model.Forbidden) || errors.Is(err, model.Invalid):
			log.Error("the server has ended the link", "reason", err)
			return fmt.Errorf("%s: %w", l.Folder, err)
		case err.Error() != told:
			told = err.Error()
			log.Warn("not connected; will keep trying", "reason", err)
		}
		if wait.For(ctx, delay/2+rand.N(delay/2)) != nil {
			return nil
		}
	}
}
