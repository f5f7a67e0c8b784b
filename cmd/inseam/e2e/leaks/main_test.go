package leaks

import (
	"flag"
	"testing"
)

// A device waits five seconds for its approval, so more tests run at once than there are cores.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	m.Run()
}
