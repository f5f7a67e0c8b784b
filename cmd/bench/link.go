package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/proc"
	"inseam/cmd/bench/workload"
)

const linkCPU = "First sync, CPU of both ends"

// measureLink syncs the standard workload as a local folder, from a device, and from a device that is far away.
func measureLink(ctx context.Context, t *trial) error {
	local, w, base, err := t.serveStandard(ctx)
	if err != nil {
		return err
	}
	if err := local.Process().Stop(); err != nil {
		return err
	}
	near, err := syncDevice(ctx, t, w, 0)
	if err != nil {
		return err
	}
	t.seconds(own, "First sync", near, within(1.5))
	t.seconds("local folder", "First sync", base.Wall)
	t.seconds("local folder", linkCPU, base.CPU)
	far, err := syncDevice(ctx, t, w, 50*time.Millisecond)
	if err == nil {
		t.seconds(own, "First sync with round trips of 50 ms", far, within(1.5))
		t.seconds("no delay", "First sync with round trips of 50 ms", near)
	}
	return err
}

// syncDevice returns how long a linked folder takes to become searchable on a new server.
// With a delay, it also records the traffic.
func syncDevice(ctx context.Context, t *trial, w *workload.Workload, roundTrip time.Duration) (time.Duration, error) {
	s, err := t.startInseam(ctx)
	if err != nil {
		return 0, err
	}
	proxy, err := startDelayProxy(ctx, s.Address(), roundTrip)
	if err != nil {
		return 0, err
	}
	defer proxy.Close()
	address := s.Address()
	if roundTrip > 0 {
		address = proxy.Addr().String()
	}
	dir := t.newDir()
	if err := os.Mkdir(dir, 0o700); err != nil {
		return 0, err
	}
	device, err := proc.Start(exec.CommandContext(ctx, t.binary,
		"link", "http://"+address, w.Docs, "--json", "--data", filepath.Join(dir, "data")), filepath.Join(dir, "log"))
	if err != nil {
		return 0, err
	}
	defer func() { _ = device.Stop() }() // it has nothing left to do
	host, err := approve(ctx, s, device)
	if err != nil {
		return 0, err
	}
	start, before := time.Now(), s.Process().CPU()
	if err := s.Sync(ctx, host); err != nil {
		return 0, err
	}
	wall, first := time.Since(start), proxy.relayed.Load()
	if roundTrip == 0 {
		if err := s.Process().Settle(ctx); err != nil {
			return 0, err
		}
		t.seconds(own, linkCPU, s.Process().CPU()-before+device.CPU(), within(1.5))
		t.seconds(own, "First sync, CPU of the device", device.CPU())
	} else {
		if err := s.Sync(ctx, host); err != nil {
			return 0, err
		}
		t.megabytes(own, "Traffic of the first sync", first)
		// A listing is far below a fiftieth of the documents' size, and their content far above.
		t.megabytes(own, "Traffic of a rescan with nothing changed", proxy.relayed.Load()-first, bound(float64(w.Bytes)/1e6/50))
	}
	if err := checkSearchable(s, w); err != nil {
		return 0, err
	}
	return wall, s.Process().Stop()
}

// approve does the person's part of linking, and returns the host's id as soon as the device prints it.
func approve(ctx context.Context, s *engine.Inseam, device *proc.Process) (host string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("the device was not linked within a minute"))
	defer cancel()
	printed := func(field string) (value string, err error) {
		pattern := regexp.MustCompile(`"` + field + `":\s*"([^"]+)"`)
		err = device.Await(ctx, 2*time.Millisecond, func() (bool, error) {
			if match := pattern.FindStringSubmatch(device.Log()); match != nil {
				value = match[1]
			}
			return value != "", nil
		})
		return value, err
	}
	browser, err := s.SignIn(ctx)
	if err != nil {
		return "", err
	}
	code, err := printed("code")
	if err != nil {
		return "", err
	}
	if err := browser.Approve(code); err != nil {
		return "", err
	}
	return printed("host")
}
