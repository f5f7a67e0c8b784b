package inseamtest

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Process is a command that runs beside the test.
type Process struct {
	t      testing.TB
	cmd    *exec.Cmd
	output transcript
	ended  chan struct{}
}

type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

// Start starts a command, which is killed when the test ends.
func (s *Site) Start(args ...string) *Process {
	s.t.Helper()
	p := &Process{t: s.t, cmd: s.Command(args...), ended: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = &p.output, &p.output
	if err := p.cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // The exit code tells.
		close(p.ended)
	}()
	s.t.Cleanup(func() {
		p.Kill()
		output := p.Output()
		if strings.Contains(output, "WARNING: DATA RACE") {
			s.t.Error("the race detector reported a race")
		}
		if s.t.Failed() {
			s.t.Logf("inseam %s wrote:\n%s", args[0], output[max(0, len(output)-16<<10):])
		}
	})
	return p
}

// Output is all that the process has written so far, to either stream.
func (p *Process) Output() string {
	p.output.mu.Lock()
	defer p.output.mu.Unlock()
	return p.output.text.String()
}

// Await waits until the output matches, and returns the pattern's last group.
func (p *Process) Await(pattern string) string {
	p.t.Helper()
	re := regexp.MustCompile(pattern)
	var match []string
	Eventually(p.t, "the output matches "+pattern, func() bool {
		ended := p.Ended()
		match = re.FindStringSubmatch(p.Output())
		return match != nil || ended
	})
	if match == nil {
		p.t.Fatalf("the process ended without writing %s", pattern)
	}
	return match[len(match)-1]
}

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Ended reports whether the process is over.
func (p *Process) Ended() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// Wait waits for the process to end, and returns its exit code.
func (p *Process) Wait() int {
	p.t.Helper()
	Eventually(p.t, "the process ends", p.Ended)
	return p.cmd.ProcessState.ExitCode()
}

// Kill ends the process as kill -9 does.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It may have ended.
	<-p.ended
}

// Interrupt asks the process to end.
func (p *Process) Interrupt() {
	p.t.Helper()
	if err := p.cmd.Process.Signal(os.Interrupt); err != nil {
		p.t.Fatal(err)
	}
}

// Stop interrupts the process, which has to end cleanly. On Windows, where Go
// cannot send an interrupt, it kills it.
func (p *Process) Stop() {
	p.t.Helper()
	if runtime.GOOS == "windows" {
		p.Kill()
		return
	}
	p.Interrupt()
	if code := p.Wait(); code != 0 {
		p.t.Fatalf("exit code %d after an interrupt", code)
	}
}

// Server is a running `inseam serve`.
type Server struct {
	*Process
	Site *Site
	// Address is where it listens, and URL that with http://. A restart keeps both.
	Address, URL string

	args []string
}

// Serve starts a server on a free port, and returns once it answers. It does
// not wait for any sync: `host sync` does.
func (s *Site) Serve(args ...string) *Server {
	s.t.Helper()
	server := &Server{Site: s, Address: "127.0.0.1:0", args: args}
	server.Restart()
	return server
}

// Restart starts the server again, after a clean stop if it still runs.
func (s *Server) Restart() {
	s.Site.t.Helper()
	if s.Process != nil && !s.Ended() {
		s.Stop()
	}
	s.Process = s.Site.Start(slices.Concat([]string{"serve", "--listen", s.Address}, s.args)...)
	s.Address = s.Await(`listening\W+address\W+([^\s"]+)[\s"]`)
	s.URL = "http://" + s.Address
}
