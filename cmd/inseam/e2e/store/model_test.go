package store

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"inseam/cmd/inseam/inseamtest"
	"inseam/indexer/meaning/meaningtest"
)

var (
	kills     = flag.Int("kills", 20, "how often the model test kills the server")
	modelSeed = flag.Uint64("seed", 1, "the seed of the model test's choices")
)

// documents maps paths to their text.
type documents map[string]string

// An actor changes the documents of one folder, and knows what they should be.
type actor struct {
	t      *testing.T
	agent  *inseamtest.Agent
	random *rand.Rand
	// prefix is the folder's address, and dir its place on disk, or "" in the pad.
	prefix, dir string
	scratch     string

	// now is what was acknowledged; maybe, what an unanswered call would have made.
	now, maybe documents
	// replaced are the texts that acknowledged calls replaced since the last check.
	replaced []replacement
	serial   int
}

type replacement struct{ path, text string }

func (a *actor) path() string {
	return []string{"a.md", "b.md", "c.txt", "d/e.md", "d/f/g.md"}[a.random.IntN(5)]
}

// text returns a line whose first word is in no other, and at times much more.
func (a *actor) text() string {
	a.serial++
	line := fmt.Sprintf("w%016x %d\n", a.random.Uint64(), a.serial)
	if a.random.IntN(20) == 0 {
		line += strings.Repeat("filler that makes a write take a while\n", a.random.IntN(10000))
	}
	return line
}

// step makes one random change, and reports whether the server answered.
func (a *actor) step() bool {
	path, to, text := a.path(), a.path(), a.text()
	old, exists := a.now[path]
	_, taken := a.now[to]
	next, succeeds := maps.Clone(a.now), exists
	tool, args := "edit", inseamtest.Args{"address": a.prefix + path}
	switch choice := a.random.IntN(11); {
	case choice < 3:
		tool, args["content"], next[path], succeeds = "write", text, text, true
	case choice < 4:
		args["append"], next[path], succeeds = text, old+text, true
	case choice < 5:
		first, _, _ := strings.Cut(old+"nothing", "\n")
		args["find"], args["replace"], next[path] = first+"\n", text, strings.Replace(old, first+"\n", text, 1)
	case choice < 7:
		tool, args["to"], succeeds = "move", a.prefix+to, exists && !taken
		delete(next, path)
		next[to] = old
	case choice == 10 && a.dir != "":
		from, renamed := a.moveFolder(next)
		if maps.Equal(next, a.now) {
			return true // A folder that a person has just emptied may or may not move.
		}
		tool, args["address"], args["to"], succeeds = "move", a.prefix+from, a.prefix+renamed, true
	case choice < 8 || a.dir == "":
		tool = "delete"
		delete(next, path)
	default:
		a.changeOnDisk(path, text)
		return true
	}
	result, err := a.agent.Try(tool, args)
	if err != nil {
		if succeeds {
			a.maybe = next
		}
		return false
	}
	if result.IsError == succeeds {
		a.t.Errorf("%s %.200v: %s; the model expects success: %v", tool, args, result.Text, succeeds)
		return false
	}
	if succeeds {
		if a.now = next; exists && tool != "move" {
			a.replaced = append(a.replaced, replacement{path, old})
		}
	}
	return true
}

// moveFolder gives a folder in next a new name: the one that it moved before, or else d.
func (a *actor) moveFolder(next documents) (from, to string) {
	from, to = "d", fmt.Sprint("moved", a.serial)
	for path := range a.now {
		if strings.HasPrefix(path, "moved") {
			from, _, _ = strings.Cut(path, "/")
		}
	}
	for path, text := range a.now {
		if rest, within := strings.CutPrefix(path, from+"/"); within {
			delete(next, path)
			next[to+"/"+rest] = text
		}
	}
	return from, to
}

// changeOnDisk does what a person would, behind the server's back.
func (a *actor) changeOnDisk(path, text string) {
	file := filepath.Join(a.dir, path)
	var err error
	if _, exists := a.now[path]; exists && a.random.IntN(3) == 0 {
		delete(a.now, path)
		err = os.Remove(file)
	} else {
		a.now[path] = text
		err = errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(a.scratch, []byte(text), 0o666), os.Rename(a.scratch, file))
	}
	if err != nil {
		a.t.Error(err)
	}
}

func (a *actor) read(args inseamtest.Args) string {
	var text strings.Builder
	for args["maxBytes"] = 256 << 10; ; {
		page := a.agent.Must("read", args)
		text.WriteString(page.Get("text"))
		if args["offset"] = text.Len(); page.Get("truncated") == "false" {
			return text.String()
		}
	}
}

// check compares the server and the disk with the model, and returns how many
// documents there are.
func (a *actor) check() int {
	served := documents{}
	for _, address := range a.agent.Must("list", inseamtest.Args{"prefix": a.prefix}).Strings("entries.*.address") {
		served[strings.TrimPrefix(address, a.prefix)] = a.read(inseamtest.Args{"address": address})
	}
	if a.maybe != nil && maps.Equal(served, a.maybe) {
		a.now = a.maybe
	}
	if a.maybe = nil; !maps.Equal(served, a.now) {
		a.t.Fatalf("%s serves %.40q, want %.40q", a.prefix, served, a.now)
	}
	if a.dir != "" {
		if onDisk := readTree(a.t, a.dir); !maps.Equal(onDisk, a.now) {
			a.t.Fatalf("%s has %.40q on disk, want %.40q", a.prefix, onDisk, a.now)
		}
	}
	for path, text := range a.now {
		if hits := a.agent.Search(strings.Fields(text)[0]); !slices.Equal(hits, []string{a.prefix + path}) {
			a.t.Fatalf("the first word of %s finds %v", a.prefix+path, hits)
		}
	}
	for _, r := range a.replaced {
		a.checkVersion(r)
	}
	a.replaced = nil
	return len(a.now)
}

func (a *actor) checkVersion(r replacement) {
	record := a.agent.Must("get", inseamtest.Args{"address": a.prefix + r.path})
	sizes := record.Strings("record.versions.*.size")
	for i, etag := range record.Strings("record.versions.*.etag") {
		if sizes[i] == fmt.Sprint(len(r.text)) && a.read(inseamtest.Args{"address": a.prefix + r.path, "version": etag}) == r.text {
			return
		}
	}
	a.t.Fatalf("%s has no version %.40q", a.prefix+r.path, r.text)
}

func readTree(t *testing.T, dir string) documents {
	tree := documents{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(dir, path))
			tree[path] = string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// The server is killed while agents and people change documents, while it syncs
// and while it starts. Each time it must come back with every acknowledged change,
// the versions of what those replaced, and no torn or stray file.
func TestKillsLoseNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(*modelSeed, 0))
	const ballast = 300
	bulk := documents{"one/a.md": "first\n", "two/a.md": "second\n"}
	for i := range ballast {
		bulk[fmt.Sprintf("bulk/%d.md", i)] = strings.Repeat(fmt.Sprintf("ballast %d\n", i), 500)
	}
	root, site := inseamtest.Folder(t, "notes", bulk), inseamtest.New(t)
	site.Env = []string{"INSEAM_MEANING=" + meaningtest.Encoder(t, 1)}
	site.Must("host", "add", "folder", "notes", root, "--writable")
	token := site.Must("token", "create", "model", "--scopes", "search,read,write")
	server := site.Serve()
	newActor := func(prefix, dir string, now documents) *actor {
		return &actor{
			t: t, agent: server.WithToken(token), random: rand.New(rand.NewPCG(random.Uint64(), 0)),
			prefix: "inseam://home/" + prefix, dir: dir, scratch: filepath.Join(t.TempDir(), "save"), now: now,
		}
	}
	actors := []*actor{
		newActor("notes/one/", filepath.Join(root, "one"), documents{"a.md": "first\n"}),
		newActor("notes/two/", filepath.Join(root, "two"), documents{"a.md": "second\n"}),
		newActor("pad/three/", "", documents{}),
	}
	// The pause is the random moment itself, not a wait for anything.
	pause := func() { time.Sleep(time.Duration(random.Int64N(int64(120 * time.Millisecond)))) }
	for round := range *kills {
		var acting sync.WaitGroup
		for _, a := range actors {
			acting.Go(func() {
				for a.step() {
				}
			})
		}
		pause()
		server.Kill()
		acting.Wait()
		if round%5 == 1 {
			starting := site.Start("serve", "--listen", server.Address)
			pause()
			starting.Kill()
		}
		server.Restart()
		if round%7 == 2 {
			server.Restart()
		}
		if sync := site.Run("host", "sync", "notes"); strings.Contains(sync.Stderr, "is held") {
			site.Must("host", "confirm", "notes")
		} else if sync.Code != 0 {
			t.Fatalf("round %d: %s", round, sync.Stderr)
		}
		site.Must("host", "sync", "pad")
		want := fmt.Sprint(ballast+actors[0].check()+actors[1].check(), " ", actors[2].check())
		if hosts := actors[0].agent.Must("hosts", nil); hosts.Get("hosts.*.items") != want || hosts.Get("hosts.*.coverage") != "1 1" || t.Failed() {
			t.Fatalf("round %d: hosts are %s, want %s items", round, hosts.Text, want)
		}
		site.Must("verify")
	}
	site.Must("host", "sync", "notes", "--meaning")
	t.Logf("%d kills during %d changes", *kills, actors[0].serial+actors[1].serial+actors[2].serial)
}
