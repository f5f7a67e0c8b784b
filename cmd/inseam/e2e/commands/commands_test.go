package commands

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode"

	"inseam/cmd/inseam/inseamtest"
)

func TestCommandsWorkWithAndWithoutAServer(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("a line of some length, é\r\n", 30000)
	site, _ := synced(t, files{"plan.md": "# Plan\nquarterly budget\n", "long.txt": long, "photo.png": picture, ".env": "KEY=1"})
	check := func(t *testing.T) {
		for command, want := range map[string]string{
			"search quarterly budget":       at("plan.md") + "\n  Plan, line ",
			"grep -i QUARTERLY":             at("plan.md") + ":2:quarterly budget",
			"list":                          strings.ReplaceAll(at("long.txt", "photo.png", "plan.md"), " ", "\n"),
			"read notes/plan.md --line 2":   "quarterly budget",
			"host list":                     "notes  folder  ",
			"host list --json":              `"items":3,"coverage":1,`,
			"host show notes":               ".env",
			"host sync notes":               "notes is online: 3 documents",
			"verify":                        "0 faults",
			"reindex":                       "Reindexed",
			"network list":                  "home",
			"doctor":                        "host notes",
			"__complete host show n":        "notes\n",
			"__complete read notes/pl":      "notes/plan.md\n",
			"search budget --json":          `{"hits":[{"address":"` + at("plan.md"),
			"list notes/p --limit 1 --json": `"more":true,"next":"` + at("photo.png"),
			"read notes/plan.md --max-bytes 6 --json":    `"text":"# Plan"`,
			"grep line --limit 1500 --json --path *.txt": `"line":1500,`,
		} {
			if got := site.Must(strings.Fields(command)...); !strings.Contains(got, want) {
				t.Errorf("inseam %s gives %.500q, which lacks %q", command, got, want)
			}
		}
		if site.Run("read", "notes/long.txt").Stdout != long || site.Run("read", "--raw", "notes/photo.png").Stdout != picture {
			t.Error("read does not give the whole document")
		}
		if got := site.Run("read", "notes/long.txt", "--line", "2", "--lines", "20000").Stdout; got != long[:len(long)/3*2] {
			t.Errorf("20,000 lines have %d bytes", len(got))
		}
	}
	t.Run("without", check)
	site.Serve()
	t.Run("with", check)
}

func TestACommandWithNoServerTellsTheTrueCoverage(t *testing.T) {
	t.Parallel()
	site, _ := synced(t, files{"a.md": "needle"})
	for range 5 {
		expect(t, site.JSON("search", "needle", "--hosts", "notes"), "hosts.0.coverage", "1")
		expect(t, site.JSON("host", "list"), "hosts.*.state", "online online")
	}
}

func TestCommandsSayWhyTheyFindNothing(t *testing.T) {
	t.Parallel()
	site, _ := synced(t, files{"deep/a.md": "red needle"})
	for want, commands := range map[string][][]string{
		"No document has such a path": {{"search", "needle", "--path", "x/*.pdf"}, {"grep", "needle", "--path", "x/*.pdf"}},
		"Try without the quotes":      {{"search", `"needle red"`}},
	} {
		for _, command := range commands {
			if o := site.Run(command...); o.Code != 0 || o.Stdout != "" || !strings.Contains(o.Stderr, want) {
				t.Errorf("inseam %q gave %+v", command, o)
			}
		}
	}
}

func TestOurPackagesDoLittleAtStart(t *testing.T) {
	t.Parallel()
	site := inseamtest.New(t)
	site.Env = []string{"GODEBUG=inittrace=1"}
	const most = 1000
	traced := regexp.MustCompile(`init (inseam/\S+) .* (\d+) allocs`).FindAllStringSubmatch(site.Run("version").Stderr, -1)
	if len(traced) == 0 {
		t.Fatal("no package was traced")
	}
	for _, match := range traced {
		if allocations, _ := strconv.Atoi(match[2]); allocations > most {
			t.Errorf("%s allocates %d times before every command; do that at its first use", match[1], allocations)
		}
	}
}

func TestExitCodes(t *testing.T) {
	t.Parallel()
	empty := inseamtest.New(t)
	for _, command := range []string{"search x", "token create x", "host list", "mcp", "verify", "backup -"} {
		if o := empty.Run(strings.Fields(command)...); o.Code != 3 || !strings.Contains(o.Stderr, empty.Data) {
			t.Errorf("without a store, inseam %s gave %+v", command, o)
		}
	}
	empty.Run("serve", filepath.Join(t.TempDir(), "mistyped"))
	if _, err := os.Stat(empty.Data); err == nil {
		t.Error("a command that failed made the data directory")
	}
	site, dir := synced(t, files{"photo.png": picture})
	for command, code := range map[string]int{
		"nonsense": 2, "host nonsense": 2, "search": 2, "search x --top-k 101": 2, "list --no-such-flag": 2, "grep (": 2,
		"token create x --scopes fly": 2, "token create x --expires soon": 2, "read notes/photo.png": 2, "user add x": 2,
		"host add floppy a b": 2, "host add folder Bad_Id " + dir: 2, "serve --public-url example.org": 2, "serve --tls-auto": 2,
		"read notes/no.md": 3, "host show no": 3, "token revoke no": 3, "token create x --hosts no": 3, "list --network no": 3,
		"backup " + dir + "/no/such": 3, "restore " + dir + "/no": 3, "token create x --write-hosts notes": 2,
		"read no/such.md": 4, "network add home": 5, "host add folder notes " + t.TempDir(): 5,
	} {
		if o := site.Run(strings.Fields(command)...); o.Code != code || o.Stdout != "" || o.Stderr == "" {
			t.Errorf("inseam %s: want exit code %d and only an error, got %+v", command, code, o)
		}
	}
}

func TestDocumentsCannotDriveTheTerminal(t *testing.T) {
	t.Parallel()
	text := "# Title \x1b[2J\u009b31m\nneedle \x1b]0;owned\x07 over\rwritten " + strings.Repeat("and plain words ", 40) + "\n"
	site, _ := synced(t, files{"needle\x1b[31m\n.md": text, "a.md": text + "\n", "\x1b[1m/.env": ""})
	for _, command := range []string{"search needle", "grep needle", "list", "read notes/a.md", "host show notes", "read notes/\x1b[2J", "read notes/a.md --json"} {
		o := site.Run(strings.Fields(command)...)
		if output := o.Stdout + o.Stderr; output == "" || strings.ContainsFunc(output, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
			t.Errorf("inseam %q wrote %q", command, output)
		}
	}
	expect(t, site.JSON("read", "notes/a.md"), "text", text+"\n")
}

func TestFlagsComeFromTheEnvironment(t *testing.T) {
	t.Parallel()
	site, _ := synced(t, nil)
	site.Env = []string{"INSEAM_SCOPES=search,write", "INSEAM_EXPIRES=30d", "INSEAM_JSON=true"}
	token := inseamtest.Result{Text: site.Must("token", "create", "a")}
	expect(t, token, "scopes.*", "search write", "padFolder", "inseam://home/pad/agents/a/")
	if token.Get("expires") == "" {
		t.Errorf("no end: %s", token.Text)
	}
	expect(t, site.JSON("token", "create", "b", "--scopes", "read"), "scopes.*", "read")
	site.Env = []string{"INSEAM_TOP_K=many"}
	if o := site.Run("search", "x"); o.Code != 2 || !strings.Contains(o.Stderr, "INSEAM_TOP_K") {
		t.Errorf("got %+v", o)
	}
}

func TestAnOwnerIsDemotedBeforeBeingLimited(t *testing.T) {
	t.Parallel()
	site, _ := synced(t, nil)
	if o := site.Feed("a long enough password", "user", "add", "guest", "--password-stdin"); o.Code != 0 {
		t.Fatal(o.Stderr)
	}
	for _, step := range []struct{ flags, want string }{
		{"--owner", "sees * and writes *."},
		{"", "sees * and writes *."},
		{"--hosts notes", "add --owner=false"},
		{"--owner=false --hosts notes", "sees notes and writes pad."},
		{"", "sees notes and writes pad."},
	} {
		if o := site.Run(strings.Fields("member add guest " + step.flags)...); !strings.Contains(o.Stdout+o.Stderr, step.want) {
			t.Errorf("%q gives %+v, want %q", step.flags, o, step.want)
		}
	}
}

func TestTheWelcomeNamesTheNetworkThatIsServed(t *testing.T) {
	t.Parallel()
	site, _ := synced(t, nil)
	site.Must("network", "add", "work")
	if line := site.Start("serve", "--network", "work", "--listen", "127.0.0.1:0").Await(`token create .*\n`); !strings.Contains(line, "--network work") {
		t.Errorf("it says %q", line)
	}
}

func TestTokensListWhereTheyWrite(t *testing.T) {
	t.Parallel()
	site, _ := synced(t, nil)
	site.Must("token", "create", "reader")
	site.Must("token", "create", "writer", "--scopes", "write", "--write-hosts", "pad")
	if got := site.JSON("token", "list").Get("tokens.*.write.*"); got != "pad" {
		t.Errorf("the tokens write %q", got)
	}
}

func TestServedFoldersAreKnownAgain(t *testing.T) {
	t.Parallel()
	site := inseamtest.New(t)
	first, second := inseamtest.Folder(t, "My Notes", nil), inseamtest.Folder(t, "my notes", nil)
	site.Serve("--writable", first, second).Stop()
	server := site.Serve(second, first+"/.")
	expect(t, site.JSON("host", "list"), "hosts.*.id", "my-notes-2 my-notes pad", "hosts.*.writable", "false false true")
	if o := site.Run("serve", "--listen", "127.0.0.1:0"); o.Code != 5 || !strings.Contains(o.Stderr, strings.TrimPrefix(server.Address, "127.0.0.1")) {
		t.Errorf("a second server gave %+v", o)
	}
}

func TestCommandsRunBesideEachOtherWhileServersComeAndGo(t *testing.T) {
	t.Parallel()
	site := inseamtest.New(t)
	// Too long a path for a socket.
	site.Data = filepath.Join(site.Data, strings.Repeat("long", 30))
	site.Must("host", "add", "folder", "notes", inseamtest.Folder(t, "notes", files{"a.md": "needle"}))
	site.Must("host", "sync", "notes")
	const workers, rounds = 4, 3
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for range rounds {
				for command, want := range map[string]string{"token create t": "ias_", "search needle": "a.md", "host sync notes": "online"} {
					if o := site.Run(strings.Fields(command)...); o.Code != 0 || !strings.Contains(o.Stdout, want) {
						t.Errorf("inseam %s gave %+v", command, o)
					}
				}
			}
		})
	}
	for range rounds {
		site.Serve().Stop()
	}
	running.Wait()
	if made := site.JSON("token", "list").Strings("tokens.*.name"); len(made) != workers*rounds {
		t.Errorf("%d tokens were made, not %d", len(made), workers*rounds)
	}
	site.Serve().Kill()
	site.Must("verify")
}

func TestBackupOfARunningServerRestores(t *testing.T) {
	t.Parallel()
	server, agent, _ := served(t, files{"a.md": "needle"})
	agent.Must("write", args{"address": padFolder + "mine.md", "content": "needle too"})
	cursor := agent.Must("changes", nil).Get("next")
	file := filepath.Join(t.TempDir(), "backup")
	server.Site.Must("backup", file)
	if info, err := os.Stat(file); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the backup is %v, %v", info, err)
	}
	if server.Site.Run("restore", file).Code == 0 {
		t.Error("a store was restored over")
	}
	site := inseamtest.New(t)
	site.Must("restore", file)
	agent = site.Serve().WithToken(agent.Token)
	if hits := agent.Search("needle"); len(hits) != 2 {
		t.Errorf("found %v", hits)
	}
	agent.Fails("invalid", "changes", args{"since": cursor})
	site.Must("verify")
}
