package writes

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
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
