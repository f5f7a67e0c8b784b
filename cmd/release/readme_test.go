//go:build integration && linux

package main

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"inseam/cmd/bench/proc"
	"inseam/cmd/inseam/inseamtest"
)

var (
	shellBlock = regexp.MustCompile("(?ms)^```(?:sh|bash|shell)\n(.*?)^```")
	// ownCommand builds or runs the product. The rest are tests, or other people's programs.
	ownCommand = regexp.MustCompile(`^(\w+=\S*\s+)*(\w+=\$\()?(go (build|install)|go run \./cmd/inseam|(\./)?inseam)\s`)
	serves     = regexp.MustCompile(`inseam serve\b`)
	homeFolder = regexp.MustCompile(`~/[\w/-]+`)
)

// followReadme types the README's commands in order, as a new user whose folders hold the manual.
// A server is left running for the commands after it. A command that names a web address is left out.
func followReadme(t *testing.T, clone string) {
	readme, err := os.ReadFile(filepath.Join(clone, "README.md"))
	check(t, err)
	home, address := becomeNewUser(t, clone)
	var stop func()
	for _, block := range shellBlock.FindAllStringSubmatch(string(readme), -1) {
		for line := range strings.Lines(strings.ReplaceAll(block[1], "\\\n", " ")) {
			line, _, _ = strings.Cut(strings.TrimSpace(line), " #")
			if !ownCommand.MatchString(line) || strings.Contains(line, "http://") || strings.Contains(line, "https://") {
				t.Logf("not run: %s", line)
				continue
			}
			for _, folder := range homeFolder.FindAllString(line, -1) {
				if dir := filepath.Join(home, folder[2:]); os.MkdirAll(dir, 0o755) == nil {
					command(t, clone, "cp", "-r", "README.md", "docs", dir)
				}
			}
			if !serves.MatchString(line) {
				t.Logf("$ %s\n%s", line, command(t, clone, "bash", "-c", line))
				continue
			}
			if stop != nil {
				stop()
			}
			stop = startServer(t, clone, line, address)
		}
	}
	if stop == nil {
		t.Fatal("the README shows no `inseam serve`")
	}
	inseamtest.Eventually(t, "the README's server finds a document", func() bool {
		out, _ := exec.Command("inseam", "search", "inseam").Output()
		return strings.Contains(string(out), ".md")
	})
}

// becomeNewUser gives the test an empty home and a free port, but keeps Go's caches and settings.
func becomeNewUser(t *testing.T, clone string) (home, address string) {
	var kept map[string]string
	check(t, json.Unmarshal([]byte(command(t, clone, "go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOENV")), &kept))
	for name, value := range kept {
		t.Setenv(name, value)
	}
	home, address = t.TempDir(), must(proc.FreeAddress())
	t.Setenv("HOME", home)
	t.Setenv("INSEAM_LISTEN", address)
	t.Setenv("INSEAM_MEANING", "off") // cmd/inseam/e2e/meaning has the first start with the models.
	for _, name := range []string{"INSEAM_DATA", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, "") // restores it afterwards
		check(t, os.Unsetenv(name))
	}
	command(t, clone, "go", "telemetry", "off") // or a child of go may still write to home when the test ends
	return home, address
}

// startServer runs a line until it answers, and returns what presses Ctrl-C.
func startServer(t *testing.T, dir, line, address string) (stop func()) {
	cmd := exec.Command("bash", "-c", strings.TrimSuffix(strings.TrimSpace(line), "&"))
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
	server := must(proc.Start(cmd, filepath.Join(t.TempDir(), "log")))
	stop = sync.OnceFunc(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) // `go run` passes no signal on
		inseamtest.Eventually(t, "the server ends", func() bool { return syscall.Kill(-cmd.Process.Pid, 0) != nil })
	})
	t.Cleanup(stop)
	ctx, cancel := context.WithTimeout(t.Context(), 2*inseamtest.Patience)
	defer cancel()
	check(t, server.Await(ctx, 50*time.Millisecond, func() (bool, error) {
		reply, err := http.Get("http://" + address + "/healthz")
		if err != nil {
			return false, nil
		}
		return reply.StatusCode == http.StatusOK, reply.Body.Close()
	}))
	t.Logf("$ %s\n%s", line, server.Log())
	return stop
}
