package proc

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// tick is the unit of the times in /proc/PID/stat.
const tick = 10 * time.Millisecond

// CPU returns the time used so far, by living and ended descendants too.
func (p *Process) CPU() time.Duration {
	var total time.Duration
	for _, pid := range p.family() {
		total += ownCPU(pid)
		if stat := readStat(pid); stat != nil {
			total += time.Duration(number(stat[statChildUser])+number(stat[statChildSystem])) * tick
		}
	}
	return total
}

// OwnCPU returns the time that this process has used.
func OwnCPU() time.Duration { return ownCPU(os.Getpid()) }

// Memory returns the bytes of anonymous memory that are resident now.
func (p *Process) Memory() int64 { return anonymous(p.family()) }

// WatchMemory samples Memory until the function that it returns is called, which gives the peak.
func (p *Process) WatchMemory() (peak func() int64) {
	stop, result := make(chan struct{}), make(chan int64)
	go func() {
		var most int64
		var family []int
		for i := 0; ; i++ {
			if i%40 == 0 { // finding descendants costs far more than a sample
				family = p.family()
			}
			most = max(most, anonymous(family))
			select {
			case <-time.After(25 * time.Millisecond):
			case <-stop:
				result <- max(most, p.Memory())
				return
			}
		}
	}()
	return func() int64 {
		close(stop)
		return <-result
	}
}

// Settle waits, for half a minute at most, until background work such as merging has ended.
func (p *Process) Settle(ctx context.Context) error {
	const window = 300 * time.Millisecond
	deadline := time.Now().Add(30 * time.Second)
	last := -window
	return p.Await(ctx, window, func() (bool, error) {
		before := last
		last = p.CPU()
		return last-before < window/20 || time.Now().After(deadline), nil
	})
}

// DiskUsage returns the bytes of the blocks that are allocated under dir.
func DiskUsage(dir string) (int64, error) {
	var total int64
	err := filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			total += allocated(info)
		}
		return err
	})
	return total, err
}

// family returns the ids of the process and its living descendants.
func (p *Process) family() []int {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if stat := readStat(pid); stat != nil {
				parent := number(stat[statParent])
				children[parent] = append(children[parent], pid)
			}
		}
	}
	family := []int{p.cmd.Process.Pid}
	for i := 0; i < len(family); i++ {
		family = append(family, children[family[i]]...)
	}
	return family
}

// Positions in the result of readStat.
const statParent, statChildUser, statChildSystem = 1, 13, 14

// readStat returns the fields that follow the program's name, or nil if the process is gone.
func readStat(pid int) []string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	line := string(data)
	if fields := strings.Fields(line[strings.LastIndexByte(line, ')')+1:]); len(fields) > statChildSystem {
		return fields
	}
	return nil
}

func anonymous(pids []int) int64 {
	var total int64
	for _, pid := range pids {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		if _, rest, ok := strings.Cut(string(status), "RssAnon:"); ok {
			kilobytes, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			total += int64(number(kilobytes)) << 10
		}
	}
	return total
}

func number(s string) int {
	n, _ := strconv.Atoi(s)
	return n
}
