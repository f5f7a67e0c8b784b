package memory

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"inseam/cmd/inseam/inseamtest"
)

type args = inseamtest.Args

func sockets(pid int) (count int) {
	dir := fmt.Sprintf("/proc/%d/fd/", pid)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if target, _ := os.Readlink(dir + entry.Name()); strings.HasPrefix(target, "socket:") {
			count++
		}
	}
	return count
}

// large has quotes, which make its JSON longer.
var large = map[string]string{"large.txt": strings.Repeat(`"a" "quokka" "log" "line"`+"\n", 20_000)}

func batchOfReads() string {
	const read = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read","arguments":{"address":"notes/large.txt","maxBytes":262144}}}`
	return "[" + strings.Join(slices.Repeat([]string{read}, 100), ",") + "]"
}

// post sends body, as the start of one of size bytes, on a connection that reads nothing by itself.
// The server is asked to close it after the reply, so one that is open is still being served.
func post(t *testing.T, server *inseamtest.Server, token, body string, size int) net.Conn {
	conn, err := net.Dial("tcp", server.Address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_, err = fmt.Fprintf(conn, "POST /mcp HTTP/1.1\r\nHost: %s\r\nConnection: close\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		server.Address, token, size, body)
	if err = cmp.Or(err, conn.SetDeadline(time.Now().Add(inseamtest.Patience))); err != nil {
		t.Fatal(err)
	}
	return conn
}

func TestBatchesWhoseRepliesAreNeverRead(t *testing.T) {
	server, other, _ := inseamtest.Served(t, large)
	watch(t, server.PID())
	other.Must("hosts", nil)
	idle, batch := sockets(server.PID()), batchOfReads()
	// A token has 16 calls running, so these are as many replies as can be held.
	tokens := 2 * scale()
	for n := range tokens {
		token := server.Agent(fmt.Sprint("greedy", n)).Token
		var conns []net.Conn
		for range 16 {
			conns = append(conns, post(t, server, token, batch, len(batch)))
		}
		for _, conn := range conns {
			_, _ = conn.Read(make([]byte, 1)) // Its reply has begun, or it was cut off.
		}
		for range 16 {
			post(t, server, token, batch, len(batch))
		}
	}
	for range 20 {
		other.Must("read", args{"address": "notes/large.txt", "maxBytes": 262144})
		inseamtest.Expect(t, other.Must("search", args{"q": "quokka"}), "hits.*.address", inseamtest.At("large.txt"))
	}
	for n := range tokens {
		server.Site.Must("token", "revoke", fmt.Sprint("greedy", n))
	}
	inseamtest.Eventually(t, "the revoked tokens' connections are closed", func() bool { return sockets(server.PID()) <= idle })
}

func TestLargeWritesAtOnceBesideUploadsThatStall(t *testing.T) {
	server, _, _ := inseamtest.Served(t, nil)
	watch(t, server.PID())
	stalled := server.Agent("stalled").Token
	for range 8 {
		post(t, server, stalled, strings.Repeat(" ", 4<<20), 24<<20)
	}
	const size = 16 << 20
	binary := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(binary)
	encoded, text := base64.StdEncoding.EncodeToString(binary), strings.Repeat("a line of a \"long\" journal ....\n", size/32)
	agents := make([]*inseamtest.Agent, 8*scale())
	for n := range agents {
		agents[n] = server.Agent(fmt.Sprint("writer", n))
	}
	// The bodies share their bytes, or the test would need more memory than the server.
	contents := [][]byte{must(json.Marshal(args{"contentBase64": encoded})), must(json.Marshal(args{"content": text}))}
	var writing sync.WaitGroup
	for n, agent := range agents {
		writing.Go(func() {
			start := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"write","arguments":{"address":"pad/agents/writer%d/f",`, n)
			request := must(http.NewRequest(http.MethodPost, agent.Endpoint, io.MultiReader(strings.NewReader(start), bytes.NewReader(contents[n%2][1:]), strings.NewReader("}}"))))
			request.Header = http.Header{"Authorization": {"Bearer " + agent.Token}, "Content-Type": {"application/json"}}
			if reply, err := bodyOf(http.DefaultClient.Do(request)); err != nil || !strings.Contains(reply, `"size":16777216`) {
				t.Errorf("writer %d got %.300s, %v", n, reply, err)
			}
		})
	}
	writing.Wait()
}

func TestAMessageOfTinyValuesIsRefused(t *testing.T) {
	server, agent, _ := inseamtest.Served(t, nil)
	watch(t, server.PID())
	body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"search","arguments":{"q":[` + strings.Repeat("{},", 8_000_000) + `0]}}}`
	reply, err := bodyOf(http.ReadResponse(bufio.NewReader(post(t, server, agent.Token, body, len(body))), nil))
	if !strings.Contains(reply, "too_large") {
		t.Errorf("got %.300s, %v", reply, err)
	}
}

func TestDownloadsThatStall(t *testing.T) {
	film := make([]byte, 40<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(film)
	server, _, _ := inseamtest.Served(t, map[string]string{"film.mkv": string(film), "large.txt": strings.Repeat(large["large.txt"], 20)})
	const password = "a long enough password"
	server.Site.Feed(password, "user", "add", "ada", "--password-stdin", "--admin")
	watch(t, server.PID())
	browser := &http.Client{Jar: must(cookiejar.New(nil)), Timeout: inseamtest.Patience}
	page := must(browser.Get(server.URL + "/search"))
	csrf := regexp.MustCompile(`name="csrf" value="([^"]+)"`).FindStringSubmatch(must(bodyOf(page, nil)))[1]
	page = must(browser.PostForm(page.Request.URL.String(), url.Values{"do": {"password"}, "name": {"ada"}, "password": {password}, "csrf": {html.UnescapeString(csrf)}}))
	page.Body.Close()
	download := func(path string) *http.Response {
		query := page.Request.URL.Query()
		query.Set("address", "notes/"+path)
		response := must(browser.Get(server.URL + "/download?" + query.Encode()))
		t.Cleanup(func() { response.Body.Close() })
		if response.Header.Get("Content-Disposition") == "" {
			t.Fatalf("%s is no download: %s", response.Request.URL, response.Status)
		}
		return response
	}
	for range 7 {
		download("film.mkv")
	}
	for range 32 * scale() {
		download("large.txt")
	}
	if got, err := bodyOf(download("film.mkv"), nil); err != nil || got != string(film) {
		t.Errorf("beside them, a download gave %d bytes, %v", len(got), err)
	}
}

func TestADesktopClientThatReadsLate(t *testing.T) {
	site, _ := inseamtest.Synced(t, large)
	command := site.Command("mcp", "--listen", "127.0.0.1:0")
	const batches = 8
	command.Stdin = strings.NewReader(strings.Repeat(batchOfReads()+"\n", batches))
	out := bufio.NewReaderSize(must(command.StdoutPipe()), 1<<20)
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = command.Process.Kill(), command.Wait() }()
	watch(t, command.Process.Pid)
	must(out.Peek(1))
	for range 5 {
		inseamtest.Expect(t, site.JSON("search", "quokka"), "hits.*.address", inseamtest.At("large.txt"))
	}
	for n := range batches {
		line := must(out.ReadBytes('\n'))
		if replies := bytes.Count(line, []byte(`"truncated":true`)); replies != 100 || line[0] != '[' || !bytes.HasSuffix(line, []byte("}]\n")) {
			t.Fatalf("line %d has %d replies: %.200s", n, replies, line)
		}
	}
}

func bodyOf(response *http.Response, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
