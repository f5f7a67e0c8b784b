package inseamtest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// Patience is how long a test waits for something that should happen.
const Patience = 90 * time.Second

// Site is one data directory, and the commands that run on it.
type Site struct {
	// Data is the data directory, which need not exist yet.
	Data string
	// Env holds further NAME=value settings for every command. Unless it or a flag names
	// a model, search by meaning is off.
	Env []string

	t testing.TB
}

// New returns a site with no store yet.
func New(t testing.TB) *Site {
	t.Helper()
	Binary(t)
	return &Site{t: t, Data: filepath.Join(t.TempDir(), "data")}
}

// Command prepares a command, for a test that wants its own pipes.
func (s *Site) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(Binary(s.t), args...)
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "INSEAM_") || strings.HasPrefix(v, "AWS_") })
	// No test finds the account's AWS credentials, or asks an instance's metadata service.
	inherited = append(inherited, "AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull)
	cmd.Env = slices.Concat(inherited, []string{"INSEAM_DATA=" + s.Data, "INSEAM_MEANING=off"}, s.Env)
	return cmd
}

// Outcome is how a command ended.
type Outcome struct {
	Stdout, Stderr string
	Code           int
}

// Run runs a command to its end. It may be called from any goroutine.
func (s *Site) Run(args ...string) Outcome { return s.Feed("", args...) }

// Feed is Run with standard input.
func (s *Site) Feed(input string, args ...string) Outcome {
	var stdout, stderr bytes.Buffer
	cmd := s.Command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := cmd.Start(); err != nil {
		return Outcome{Stderr: err.Error(), Code: -1}
	}
	defer time.AfterFunc(Patience, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait() // The exit code tells.
	return Outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Must runs a command that has to succeed, and returns its trimmed output.
func (s *Site) Must(args ...string) string {
	s.t.Helper()
	o := s.Run(args...)
	if o.Code != 0 {
		s.t.Fatalf("inseam %s: exit code %d\n%s%s", strings.Join(args, " "), o.Code, o.Stdout, o.Stderr)
	}
	return strings.TrimSpace(o.Stdout)
}

// JSON is Must with --json.
func (s *Site) JSON(args ...string) Result {
	s.t.Helper()
	return Result{Text: s.Must(append(slices.Clone(args), "--json")...)}
}

// Folder makes a folder with this name and these files, and returns its path.
func Folder(t testing.TB, name string, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), name)
	if err := os.Mkdir(dir, 0o750); err != nil {
		t.Fatal(err)
	}
	for path, content := range files {
		WriteFile(t, filepath.Join(dir, path), content)
	}
	return dir
}

// WriteFile writes a file, and makes the folders above it.
func WriteFile(t testing.TB, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until happened reports true.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !happened(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(pause)
	}
}
