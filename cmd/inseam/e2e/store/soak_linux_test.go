//go:build integration

package store

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"inseam/cmd/inseam/inseamtest"
	"inseam/indexer/meaning/meaningtest"
)

var soak = flag.Duration("soak", 5*time.Second, "how long the soak test runs")

const (
	soakClients = 64
	soakFiles   = 2000
	// Each client calls about this often, and a file is saved at ten times the rate.
	soakPace = 250 * time.Millisecond
)

func soakText(random *rand.Rand) string {
	var text strings.Builder
	for range 50 + random.IntN(1000) {
		fmt.Fprintf(&text, "word%d ", random.IntN(1+random.IntN(20000)))
	}
	return text.String()
}

func soakFile(n int) string { return fmt.Sprintf("people/%d/%d.md", n%40, n) }

// soakCall makes one call that has to succeed, whatever else goes on.
func soakCall(agent *inseamtest.Agent, random *rand.Rand, own string) (inseamtest.Result, error) {
	word := fmt.Sprint("word", random.IntN(5000))
	shared := inseamtest.Args{"address": "notes/" + soakFile(random.IntN(soakFiles))}
	switch choice := random.IntN(100); {
	case choice < 50:
		return agent.Try("search", inseamtest.Args{"q": fmt.Sprint(word, " word", random.IntN(100))})
	case choice < 75:
		return agent.Try("read", shared)
	case choice < 80:
		return agent.Try("get", shared)
	case choice < 85:
		return agent.Try("list", inseamtest.Args{"prefix": "notes/people/1"})
	case choice < 90:
		return agent.Try("hosts", nil)
	case choice < 93:
		return agent.Try("grep", inseamtest.Args{"pattern": word + " "})
	case choice < 96:
		return agent.Try("changes", nil)
	}
	// A few texts over and over, since each new one is rightly kept for 30 days.
	text := soakText(rand.New(rand.NewPCG(random.Uint64N(50), 0)))
	result, err := agent.Try("write", inseamtest.Args{"address": own, "content": text})
	if err != nil || result.IsError || random.IntN(4) > 0 {
		return result, err
	}
	if result, err = agent.Try("move", inseamtest.Args{"address": own, "to": own + ".md"}); err != nil || result.IsError {
		return result, err
	}
	return agent.Try("delete", inseamtest.Args{"address": own + ".md"})
}

// usage is anonymous memory in MB, descriptors, and the data directory in MB.
func usage(pid int, data string) (used [3]int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if match := regexp.MustCompile(`RssAnon:\s+(\d+)`).FindSubmatch(status); match != nil {
		used[0], _ = strconv.Atoi(string(match[1]))
	}
	descriptors, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	_ = filepath.WalkDir(data, func(path string, _ fs.DirEntry, _ error) error {
		var stat syscall.Stat_t
		if syscall.Lstat(path, &stat) == nil { // Files come and go.
			used[2] += int(stat.Blocks)
		}
		return nil
	})
	return [3]int{used[0] >> 10, len(descriptors), used[2] >> 11}
}

func TestMixedClientsDuringContinuousChange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	content := map[string]string{}
	for n := range soakFiles {
		content[soakFile(n)] = soakText(random)
	}
	root, site := inseamtest.Folder(t, "notes", content), inseamtest.New(t)
	site.Env = []string{"INSEAM_MEANING=" + meaningtest.Encoder(t, 1), "INSEAM_RERANKER=" + meaningtest.Reranker(t)}
	server := site.Serve("--writable", root)
	site.Must("host", "sync", "notes")
	var agents []*inseamtest.Agent
	for i := range 8 {
		agents = append(agents, server.Agent(fmt.Sprint("soak", i), "--scopes", "search,read,write"))
	}

	ctx, cancel := context.WithTimeout(t.Context(), *soak)
	defer cancel()
	var all sync.WaitGroup
	every := func(pace time.Duration, do func()) {
		all.Go(func() {
			for ticks := time.Tick(pace); ctx.Err() == nil && !t.Failed(); <-ticks {
				do()
			}
		})
	}
	var calls atomic.Int64
	for i := range soakClients {
		random, own := rand.New(rand.NewPCG(2, uint64(i))), fmt.Sprintf("%s/clients/%d.md", []string{"notes", "pad"}[i%2], i)
		every(soakPace+time.Duration(i)*time.Millisecond/4, func() {
			if result, err := soakCall(agents[i%len(agents)], random, own); err != nil || result.IsError {
				t.Errorf("a call failed: %v %s", err, result.Text)
			}
			calls.Add(1)
		})
	}
	every(soakPace/10, func() {
		if err := os.WriteFile(filepath.Join(root, soakFile(random.IntN(soakFiles))), []byte(soakText(random)), 0o666); err != nil {
			t.Error(err)
		}
	})
	var samples [3][]int
	every(*soak/40, func() {
		for i, used := range usage(server.PID(), site.Data) {
			samples[i] = append(samples[i], used)
		}
	})
	all.Wait()
	site.Must("verify")

	t.Logf("%d calls", calls.Load())
	for i, what := range []string{"memory, MB", "descriptors", "disk, MB"} {
		t.Logf("%s: %v", what, samples[i])
		half := len(samples[i]) / 2
		if early, late := slices.Max(samples[i][:half+1]), slices.Max(samples[i][half:]); late > early*5/4+64 {
			t.Errorf("%s grew from %d to %d", what, early, late)
		}
	}
}
