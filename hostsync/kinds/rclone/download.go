package rclone

import (
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"inseam/hostsync/remote"
	"inseam/storage/model"
)

// errWithheld is rclone's answer to a download that fails for any reason.
var errWithheld = model.Unavailable.Errorf("rclone: the download failed")

func (d *daemon) download(ctx context.Context, path string) (io.ReadCloser, error) {
	res, err := d.send(ctx, d.SendOnce, http.MethodGet, "["+alias+"]/"+path, nil)
	if errors.Is(err, errWithheld) {
		return nil, d.whyWithheld(ctx, path)
	}
	if err != nil {
		return nil, err
	}
	// A longer length is the file's own. A short one may only count what rclone got.
	if res.ContentLength > 4<<10 {
		return res.Body, nil
	}
	return confirmed{res.Body, func() error { return d.outcome(ctx, path) }}, nil
}

// whyWithheld asks for the file's first byte in a way that tells the cause of a failure.
func (d *daemon) whyWithheld(ctx context.Context, path string) error {
	var answer struct {
		Result string
		Error  bool
	}
	err := d.call(ctx, "core/command", arguments{"command": "cat", "arg": []string{"--count=1", "--discard", "--retries=1", "--low-level-retries=1", "--ask-password=false", alias + path}}, &answer)
	if err != nil {
		return err
	}
	if !answer.Error {
		return remote.Throttle(0, "the provider turned a download away")
	}
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(answer.Result, path, "")), "\n")
	err = complaint(lines[len(lines)-1])
	if throttling.MatchString(lines[len(lines)-1]) || unreachable.MatchString(answer.Result) {
		return err
	}
	// This may last for ever, as for a Google Doc that is too large to export, so it
	// must not count as the provider being off.
	return model.Forbidden.Errorf("the provider lists the file, but does not hand it over (%s)", err.Error())
}

var unreachable = regexp.MustCompile(`(?i)dial tcp|connection reset|timeout|\b50[024] \w`)

// confirmed asks at its end whether that was the file's. A download of unknown
// size, as every Google Doc's is, ends in the same way when rclone's own is cut.
type confirmed struct {
	io.ReadCloser
	outcome func() error
}

func (c confirmed) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		if failure := c.outcome(); failure != nil {
			err = failure
		}
	}
	return n, err
}

// outcome returns the error of the latest transfer of path.
func (d *daemon) outcome(ctx context.Context, path string) error {
	var answer struct {
		Errors      int
		Transferred []struct{ Name, Error string }
	}
	// The count of errors costs far less than the list of transfers.
	err := d.call(ctx, "core/stats", arguments{"group": "global_stats", "short": true}, &answer)
	if err == nil && answer.Errors > 0 {
		err = d.call(ctx, "core/transferred", arguments{"group": "global_stats"}, &answer)
	}
	if err != nil {
		return model.Unavailable.Errorf("%s", err.Error()) // not wrapped: it may hold an EOF
	}
	for _, transfer := range slices.Backward(answer.Transferred) {
		if transfer.Name == path && transfer.Error != "" {
			return complaint(transfer.Error)
		} else if transfer.Name == path {
			break
		}
	}
	return nil
}
