package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/proc"
	"inseam/cmd/bench/report"
	"inseam/cmd/bench/workload"
)

// kindSecret is the password, and both keys, of the servers that a trial starts.
const kindSecret = "bench"

// A hosting offers a workload as one kind of host. It returns the location and the
// flags for `host add`.
type hosting func(ctx context.Context, t *trial, w *workload.Workload) ([]string, error)

// measureKinds syncs the standard workload through each kind of remote host, on loopback.
func measureKinds(ctx context.Context, t *trial) error {
	local, w, base, err := t.serveStandard(ctx)
	if err != nil {
		return err
	}
	documents, err := local.Indexed()
	if err = errors.Join(err, local.Process().Stop()); err != nil {
		return err
	}
	for _, kind := range []struct {
		name string
		host hosting
	}{
		{"git", hostGit}, {"s3", hostS3}, {"webdav", hostWebDAV},
		{"sftp", hostSFTP}, {"imap", hostIMAP}, {"rclone", hostRclone},
	} {
		args, failure := kind.host(ctx, t, w)
		if failure == nil {
			failure = syncKind(ctx, t, kind.name, args, w, base, documents)
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", kind.name, failure))
		}
	}
	return err
}

// syncKind fails unless it makes as many documents searchable as the local folder did.
func syncKind(ctx context.Context, t *trial, kind string, args []string, w *workload.Workload, local usage, documents int) error {
	s, err := t.startInseam(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = s.Process().Stop() }() // after a failure too, the next kind has the machine to itself
	first, err := measureWork(ctx, s.Process(), func() error { return s.AddHost(ctx, kind, engine.DocsHost, args...) })
	if err != nil {
		return err
	}
	indexed, err := s.Indexed()
	if err = errors.Join(err, checkSearchable(s, w)); err != nil {
		return err
	}
	if indexed < documents {
		return fmt.Errorf("%d documents were indexed, and %d of the local folder", indexed, documents)
	}
	again, err := measureWork(ctx, s.Process(), func() error { return s.Sync(ctx, engine.DocsHost) })
	if err != nil {
		return err
	}
	t.record(own, kind+": documents", float64(indexed), report.Count)
	t.record("local folder", kind+": documents", float64(documents), report.Count)
	t.seconds(own, kind+": first sync", first.Wall)
	t.seconds("local folder", kind+": first sync", local.Wall)
	t.seconds(own, kind+": first sync, CPU", first.CPU)
	t.seconds("local folder", kind+": first sync, CPU", local.CPU)
	t.megabytes(own, kind+": peak memory", first.peak, bound(peakMemory))
	t.seconds(own, kind+": rescan", again.Wall)
	return nil
}

func hostGit(ctx context.Context, t *trial, w *workload.Workload) ([]string, error) {
	dir := t.newDir()
	git := []string{"--git-dir", dir, "--work-tree", w.Docs, "-c", "user.name=bench", "-c", "user.email=bench@example.org", "-c", "gc.auto=0"}
	_, _, err := proc.Run(ctx, "git", "init", "--bare", dir)
	for _, step := range [][]string{{"add", "--all", "--force"}, {"commit", "--message", "all"}, {"repack", "-a", "-d"}} {
		if err == nil {
			_, _, err = proc.Run(ctx, "git", append(git, step...)...)
		}
	}
	return []string{dir}, err
}

func hostS3(ctx context.Context, t *trial, w *workload.Workload) ([]string, error) {
	address, err := rcloneServe(ctx, t, "s3", filepath.Dir(w.Docs), "--auth-key", kindSecret+","+kindSecret)
	return withSecrets(t, err, "http://"+address+"/"+filepath.Base(w.Docs), "access_key", "secret_key")
}

func hostWebDAV(ctx context.Context, t *trial, w *workload.Workload) ([]string, error) {
	address, err := rcloneServe(ctx, t, "webdav", w.Docs, "--user", "bench", "--pass", kindSecret)
	return withSecrets(t, err, "http://bench@"+address+"/", "password")
}

func hostSFTP(ctx context.Context, t *trial, w *workload.Workload) ([]string, error) {
	address, err := rcloneServe(ctx, t, "sftp", w.Docs, "--user", "bench", "--pass", kindSecret)
	return withSecrets(t, err, "sftp://bench@"+address+"/", "password")
}

func hostIMAP(ctx context.Context, t *trial, w *workload.Workload) ([]string, error) {
	address, err := serveMail(ctx, t, w)
	args, err := withSecrets(t, err, "imap://bench@"+address, "password")
	return append(args, "-o", "plaintext=true"), err
}

func hostRclone(_ context.Context, t *trial, w *workload.Workload) ([]string, error) {
	config := filepath.Join(t.newDir(), "rclone.conf")
	return []string{"disk:" + w.Docs, "-o", "config=" + config}, workload.Save(config, []byte("[disk]\ntype = local\n"))
}

// withSecrets returns a location and the flags that give kindSecret under some names.
// It passes on err, which is that of starting the server.
func withSecrets(t *trial, err error, location string, names ...string) ([]string, error) {
	file, args := filepath.Join(t.newDir(), "secret"), []string{location}
	for _, name := range names {
		args = append(args, "--secret-file", name+"="+file)
	}
	return args, errors.Join(err, workload.Save(file, []byte(kindSecret)))
}

// rcloneServe serves a folder by some protocol until the end of the trial.
func rcloneServe(ctx context.Context, t *trial, protocol, folder string, flags ...string) (string, error) {
	dir := t.newDir()
	address, err := proc.FreeAddress()
	if err = errors.Join(err, os.Mkdir(dir, 0o700)); err != nil {
		return "", err
	}
	args := []string{"serve", protocol, folder, "--read-only", "--addr", address, "--cache-dir", dir, "--config", os.DevNull}
	server, err := proc.Start(exec.CommandContext(ctx, "rclone", append(args, flags...)...), filepath.Join(dir, "log"))
	if err != nil {
		return "", err
	}
	t.stops = append(t.stops, server.Stop)
	return address, server.Await(ctx, 20*time.Millisecond, func() (bool, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		return err == nil && conn.Close() == nil, nil
	})
}
