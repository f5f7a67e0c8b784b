package store

import (
	"flag"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

var (
	appends    = flag.Int("appends", 100, "how often TestAJournalsVersionsShareTheirBytes appends")
	appendSize = flag.Int("append-size", 4<<10, "how many bytes it appends each time")
)

// diskUse is the bytes that the files below dir take, without their holes.
func diskUse(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		var info syscall.Stat_t
		if syscall.Lstat(path, &info) == nil { // The server removes files meanwhile.
			size += info.Blocks * 512
		}
		return nil
	})
	return size
}

func TestAJournalsVersionsShareTheirBytes(t *testing.T) {
	t.Parallel()
	const journal = "pad/agents/writer/journal.md"
	random, site := rand.New(rand.NewPCG(3, 4)), inseamtest.New(t)
	// That is 30 MB for 1,000 appends of 4 KiB. Whole copies would be far over it.
	limit := *appends * *appendSize * 30_000 / 4096
	server := site.Serve("--pad-quota", strconv.Itoa(limit))
	agent := server.Agent("writer")
	text := prose(random, *appendSize)
	first := agent.Must("write", inseamtest.Args{"address": journal, "content": text}).Get("entry.etag")
	var peak int64
	for range *appends - 1 {
		agent.Must("edit", inseamtest.Args{"address": journal, "append": prose(random, *appendSize)})
		peak = max(peak, diskUse(site.Data))
	}
	store := diskUse(filepath.Join(site.Data, "store"))
	t.Logf("%d appends of %d bytes: the store takes %d KB, and the data directory took at most %d KB", *appends, *appendSize, store>>10, peak>>10)
	if store > int64(limit) {
		t.Errorf("the store takes %d bytes", store)
	}
	if got := agent.Must("read", inseamtest.Args{"address": journal, "version": first, "maxBytes": 256 << 10}).Get("text"); got != text {
		t.Errorf("the first version is %.80q", got)
	}
	site.Must("verify")
}

func TestTheQuotaCountsSharedBytesOnce(t *testing.T) {
	t.Parallel()
	const a = "pad/agents/writer/a.md"
	random := rand.New(rand.NewPCG(5, 6))
	agent := inseamtest.New(t).Serve("--pad-quota", "1000000").Agent("writer")
	write := func(name string, size int) inseamtest.Args {
		return inseamtest.Args{"address": "pad/agents/writer/" + name, "content": prose(random, size)}
	}
	first := agent.Must("write", write("a.md", 400_000)).Get("entry.etag")
	agent.Must("edit", inseamtest.Args{"address": a, "append": "one more line\n"})
	agent.Must("write", write("b.md", 500_000))
	agent.Must("delete", inseamtest.Args{"address": a})
	// What was deleted is still stored, and no version is given up for room.
	if text := agent.Fails("too_large", "write", write("c.md", 200_000)); !strings.Contains(text, "versions included") {
		t.Errorf("a full folder says %q", text)
	}
	agent.Must("read", inseamtest.Args{"address": a, "version": first})
}

func TestADocumentOfOverHalfTheQuotaIsStillEdited(t *testing.T) {
	t.Parallel()
	const a = "pad/agents/writer/a.md"
	random := rand.New(rand.NewPCG(7, 8))
	agent := inseamtest.New(t).Serve("--pad-quota", "1000000").Agent("writer")
	agent.Must("write", inseamtest.Args{"address": a, "content": "# Title\n" + prose(random, 700_000)})
	agent.Must("edit", inseamtest.Args{"address": a, "append": "one more line\n"})
	agent.Must("edit", inseamtest.Args{"address": a, "find": "# Title", "replace": "# A longer title"})
	agent.Must("edit", inseamtest.Args{"address": a, "append": "a last line\n"})
	agent.Fails("too_large", "write", inseamtest.Args{"address": a, "content": prose(random, 700_000)})
}
