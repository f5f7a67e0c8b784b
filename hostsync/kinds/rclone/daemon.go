package rclone

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

// alias is the remote that stands for the host's location, in the daemon's environment.
const alias = "inseamroot:"

// callWait is long because rclone says nothing until it has listed a whole folder.
// It gives up by itself on a provider that stalls.
const callWait = 30 * time.Minute

// daemon is a running `rclone rcd`. One process for all calls signs in to the
// provider once, and remembers the ids of its folders.
type daemon struct {
	remote.HTTP
	calls             *http.Client
	address, password string
	stop              func()
}

func start(ctx context.Context, cfg source.Config) (*daemon, error) {
	d := &daemon{password: rand.Text(), calls: &http.Client{Transport: new(http.Transport), Timeout: callWait}}
	command := exec.Command("rclone", "rcd", "--rc-addr=127.0.0.1:0", "--rc-serve", "--rc-user=inseam", "--ask-password=false",
		"--log-file=", "--contimeout=20s", "--timeout=45s", "--low-level-retries=3",
		// rclone keeps each call's answer for a minute otherwise.
		"--rc-job-expire-duration=1s", "--rc-job-expire-interval=1s") // it outlives this call
	command.Env = append(os.Environ(), "RCLONE_RC_PASS="+d.password, "RCLONE_LOG_LEVEL=NOTICE",
		"RCLONE_CONFIG_INSEAMROOT_TYPE=alias", "RCLONE_CONFIG_INSEAMROOT_REMOTE="+cfg.Location)
	if file := cfg.Options["config"]; file != "" {
		if _, err := os.Stat(file); err != nil { // rclone would go on without it
			return nil, model.Unavailable.Errorf("the option config: %w", err)
		}
		command.Env = append(command.Env, "RCLONE_CONFIG="+file)
	}
	if password := cfg.Secrets["config_password"]; password != "" {
		command.Env = append(command.Env, "RCLONE_CONFIG_PASS="+password)
	}
	endWithUs(command)
	output, err := command.StderrPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, model.Unavailable.Errorf("rclone must be installed, and on the server's PATH: %w", err)
	}
	var log remote.Log
	address, ended := make(chan string, 1), make(chan struct{})
	go func() {
		defer close(ended)
		address <- awaitAddress(io.TeeReader(output, &log))
		_, _ = io.Copy(io.Discard, output)
	}()
	d.stop = func() {
		_ = command.Process.Kill()
		_ = command.Wait() // reports the kill
		<-ended
	}
	select {
	case d.address = <-address:
	case <-ctx.Done():
	case <-time.After(remote.StallTimeout):
	}
	// The daemon is ours, on loopback, whatever cfg.Dial would allow.
	if d.HTTP, err = remote.NewHTTP(source.Config{Dial: new(net.Dialer).DialContext}); err != nil || d.address == "" {
		d.stop()
		return nil, cmp.Or(err, ctx.Err(), complaint("it did not start: "+log.String()))
	}
	return d, nil
}

// awaitAddress reads the log up to the line that tells the daemon's port.
func awaitAddress(log io.Reader) string {
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if _, rest, found := strings.Cut(lines.Text(), "Serving remote control on "); found {
			return regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(rest)
		}
	}
	return ""
}

func (d *daemon) Close() error {
	d.stop()
	d.calls.CloseIdleConnections()
	return d.HTTP.Close()
}

type arguments map[string]any

func (d *daemon) call(ctx context.Context, method string, args arguments, answer any) error {
	if strings.HasPrefix(method, "operations/") {
		args["fs"], args["opt"] = alias, arguments{"noMimeType": true}
	}
	body, err := json.Marshal(args)
	if err != nil {
		return err
	}
	res, err := d.send(ctx, d.calls.Do, http.MethodPost, method, body)
	if err != nil {
		return err
	}
	defer remote.Discard(res)
	return json.NewDecoder(res.Body).Decode(answer)
}

func (d *daemon) send(ctx context.Context, by func(*http.Request) (*http.Response, error), method, path string, body []byte) (*http.Response, error) {
	target := url.URL{Scheme: "http", Host: d.address, Path: "/" + path}
	req, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.SetBasicAuth("inseam", d.password)
	req.Header.Set("Content-Type", "application/json")
	res, err := by(req)
	if err != nil {
		// Without its kind, so that a daemon that died or hangs is replaced.
		return nil, cmp.Or(ctx.Err(), errors.New("rclone: "+err.Error()))
	}
	if res.StatusCode == http.StatusOK {
		return res, nil
	}
	defer remote.Discard(res)
	var failure struct{ Error string }
	_ = json.NewDecoder(res.Body).Decode(&failure) // the status has to do otherwise
	if method == http.MethodGet && res.StatusCode == http.StatusNotFound && failure.Error == "" {
		return nil, errWithheld
	}
	return nil, complaint(cmp.Or(failure.Error, res.Status))
}

// throttling matches how the providers that rclone knows ask for fewer requests.
var throttling = regexp.MustCompile(`(?i)too[ _]many[ _]requests|(error|status ?code:?) 429|rate ?limit ?exceeded|SlowDown|activityLimitReached`)

// credentialsInURL matches a URL's query and password.
var credentialsInURL = regexp.MustCompile(`(://)[^\s/@]*@|\?[^\s"]*=[^\s"]*`)

// complaint passes on rclone's words, without the queries and passwords of any URL in them.
func complaint(said string) error {
	if throttling.MatchString(said) {
		return remote.Throttle(0, "the provider asks for fewer requests")
	}
	return model.Unavailable.Errorf("rclone: %.600s", credentialsInURL.ReplaceAllString(said, "$1"))
}
