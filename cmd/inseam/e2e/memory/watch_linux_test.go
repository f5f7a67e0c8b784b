package memory

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

var long = flag.Bool("long", false, "use ten times the clients, or ten times the bytes")

func scale() int {
	if *long {
		return 10
	}
	return 1
}

const (
	// limit is for resident anonymous memory.
	limit = 400e6
	// mappedCap is the kernel's cap. It counts all that the heap has ever spanned,
	// returned pages too, so it is higher.
	mappedCap = 768 << 20
	// At runaway the process is killed, in case the kernel does not enforce the cap.
	runaway = 2e9
)

// watch puts a process under the cap, and fails the test if it passes the limit.
func watch(t *testing.T, pid int) {
	if err := unix.Prlimit(pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: mappedCap, Max: mappedCap}, nil); err != nil {
		t.Fatal(err)
	}
	process, peak, mapped := must(os.FindProcess(pid)), 0, 0
	var watching sync.WaitGroup
	watching.Go(func() {
		for tick := time.Tick(5 * time.Millisecond); t.Context().Err() == nil; <-tick {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			if match := memoryLines.FindSubmatch(status); match != nil {
				peak = max(peak, must(strconv.Atoi(string(match[1])))<<10)
				mapped = max(mapped, must(strconv.Atoi(string(match[2])))<<10)
			}
			if peak > runaway {
				_ = process.Kill() // It may have ended.
				return
			}
		}
	})
	t.Cleanup(func() {
		watching.Wait()
		t.Logf("the peak was %d MB resident, and %d MB mapped", peak/1e6, mapped/1e6)
		if peak == 0 || peak > limit {
			t.Errorf("want at most %v MB resident", limit/1e6)
		}
	})
}

var memoryLines = regexp.MustCompile(`(?s)RssAnon:\s+(\d+).*VmData:\s+(\d+)`)
