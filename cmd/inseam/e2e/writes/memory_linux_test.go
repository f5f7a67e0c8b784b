package writes

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

// procNumber returns a figure from a process's file in /proc, or 0 once it has ended.
func procNumber(pid int, file, name string) int {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	match := regexp.MustCompile(`(?m)^` + name + `:\s*(\d+)`).FindSubmatch(text)
	if match == nil {
		return 0
	}
	n, _ := strconv.Atoi(string(match[1]))
	return n
}

func TestRefusingALargeTextCostsNoFullRead(t *testing.T) {
	t.Parallel()
	s := newScene(t, "folder", nil)
	before := procNumber(s.server.PID(), "io", "rchar")
	outside := inseamtest.Folder(t, "outside", files{"big.csv": strings.Repeat("heron,12\n", 300_000)}) + "/big.csv"
	s.must(os.Truncate(outside, 200<<20))
	s.must(os.Rename(outside, s.path("big.csv")))
	s.sync()
	inseamtest.Expect(t, s.Must("get", args{"address": "notes/big.csv"}), "record.reason", "too-large: more than 64 MiB of text")
	if read := procNumber(s.server.PID(), "io", "rchar") - before; before == 0 || read > 10<<20 {
		t.Errorf("the server read %d bytes, after %d", read, before)
	}
}
