//go:build integration

package writes

import (
	"bufio"
	"encoding/base64"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"inseam/cmd/inseam/inseamtest"
)

var long = flag.Bool("long", false, "sync ten times as many large files")

// ownMemory returns the megabytes that a process and its children hold, without the
// pages of mapped files, which the system takes back when it needs them.
func ownMemory(pid int) int {
	kilobytes := procNumber(pid, "status", "RssAnon") + procNumber(pid, "status", "RssShmem")
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	total := kilobytes * 1024 / 1e6
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			id, _ := strconv.Atoi(child)
			total += ownMemory(id)
		}
	}
	return total
}

func csvRow(random *rand.Rand) string {
	return fmt.Sprintf("2024-%02d-%02d,customer %d,order of herons and otters,%d.%02d,shipped\n",
		1+random.IntN(12), 1+random.IntN(28), random.IntN(50_000), random.IntN(1000), random.IntN(100))
}

// mail returns a message whose attachment repeats 57 bytes.
func mail(random *rand.Rand, attached string) string {
	line := base64.StdEncoding.EncodeToString([]byte(attached)) + "\n"
	return fmt.Sprintf("From a@example.org Mon Jan  1 00:00:00 2024\nFrom: a@example.org\nSubject: herons %d\n"+
		"Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/plain\n\n%s\n"+
		"--b\nContent-Type: application/octet-stream\nContent-Transfer-Encoding: base64\n\n%s--b--\n\n",
		random.Uint32(), strings.Repeat(csvRow(random), 20), strings.Repeat(line, 1000))
}

func writeLarge(path string, size int, next func() string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	for size > 0 {
		piece := next()
		_, _ = w.WriteString(piece) // Flush returns the error.
		size -= len(piece)
	}
	return errors.Join(w.Flush(), file.Close())
}

func syncInBoundedMemory(t *testing.T, server *inseamtest.Server) {
	t.Helper()
	// The kernel's cap counts all that the heap has ever spanned, so it is above the limit.
	const mappedCap = 768 << 20
	if err := unix.Prlimit(server.PID(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: mappedCap, Max: mappedCap}, nil); err != nil {
		t.Fatal(err)
	}
	before := cpuTime(server.PID())
	sync, peak := server.Site.Start("host", "sync", "notes"), 0
	for tick := time.Tick(20 * time.Millisecond); !sync.Ended(); <-tick {
		if server.Ended() {
			t.Fatalf("the server ended, at a peak of %d MB", peak)
		}
		peak = max(peak, ownMemory(server.PID()))
	}
	t.Logf("%d MB, and %d MB in the server with its mapped files; %v of its CPU time",
		peak, procNumber(server.PID(), "status", "VmHWM")*1024/1e6, cpuTime(server.PID())-before)
	if sync.Wait() != 0 || peak == 0 || peak >= 400 {
		t.Errorf("the sync took %d MB: %s", peak, sync.Output())
	}
}

// cpuTime is that of a process and of its children that have ended.
func cpuTime(pid int) (total time.Duration) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	for _, field := range strings.Fields(string(stat))[13:17] {
		ticks, _ := strconv.Atoi(field)
		total += time.Duration(ticks) * 10 * time.Millisecond
	}
	return total
}

func TestLargeFilesSyncInBoundedMemory(t *testing.T) {
	for _, c := range []struct {
		extension   string
		count, size int
		// These hold with -long.
		longCount, longSize int
		next                func(file int, random *rand.Rand) string
	}{
		{"csv", 6, 60e6, 60, 60e6, func(_ int, random *rand.Rand) string { return csvRow(random) }},
		{"txt", 6, 60e6, 60, 60e6, func(_ int, random *rand.Rand) string { return csvRow(random) }},
		// Every other mailbox has attachments that are all text, which costs the most.
		{"mbox", 2, 40e6, 40, 232e6, func(file int, random *rand.Rand) string {
			return mail(random, strings.Repeat([]string{"\x00\x01\xff", "an "}[file%2], 19))
		}},
	} {
		t.Run(c.extension, func(t *testing.T) {
			if *long {
				c.count, c.size = c.longCount, c.longSize
			}
			dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
			for i := range c.count {
				if err := writeLarge(fmt.Sprintf("%s/%d.%s", dir, i, c.extension), c.size, func() string { return c.next(i, random) }); err != nil {
					t.Fatal(err)
				}
			}
			server := inseamtest.New(t).Serve()
			server.Site.Must("host", "add", "folder", "notes", dir)
			syncInBoundedMemory(t, server)
			if hits := server.Agent("test").Search("herons"); len(hits) < min(c.count/2, 10) {
				t.Errorf("search finds only %q", hits)
			}
		})
	}
}
