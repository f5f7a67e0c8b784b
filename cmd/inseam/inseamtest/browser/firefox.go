package browser

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// firefoxSettings keep Firefox from calling any other computer.
const firefoxSettings = `
user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("services.settings.server", "data:,#remote-settings-dummy/v1");
user_pref("app.normandy.enabled", false);
user_pref("browser.region.network.url", "");
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("dom.push.connection.enabled", false);
user_pref("extensions.update.enabled", false);
user_pref("media.gmp-manager.updateEnabled", false);
user_pref("fission.autostart", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
`

// Firefox is one tab of a Firefox with a fresh profile, driven over WebDriver BiDi.
type Firefox struct {
	t      testing.TB
	socket *websocket.Conn
	tab    string
	calls  int
}

type object = map[string]any

// NewFirefox starts a browser, which ends with the test.
func NewFirefox(t testing.TB) *Firefox {
	t.Helper()
	f := &Firefox{t: t}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	socket, _, err := websocket.Dial(ctx, startFirefox(t)+"/session", nil)
	if err != nil {
		t.Fatalf("reach firefox: %v", err)
	}
	socket.SetReadLimit(-1)
	f.socket = socket
	t.Cleanup(func() {
		_ = f.try("browser.close", object{}, nil) // It may close before it answers.
		_ = socket.CloseNow()
	})
	f.call("session.new", object{"capabilities": object{}}, nil)
	f.call("session.subscribe", object{"events": []string{"log.entryAdded"}}, nil)
	var tree struct{ Contexts []struct{ Context string } }
	f.call("browsingContext.getTree", object{}, &tree)
	f.tab = tree.Contexts[0].Context
	return f
}

// startFirefox returns the URL at which the new process listens.
func startFirefox(t testing.TB) string {
	t.Helper()
	profile := t.TempDir()
	if err := os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxSettings), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("firefox-esr", "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0")
	cmd.Env = append(os.Environ(), "HOME="+profile, "MOZ_REMOTE_SETTINGS_DEVTOOLS=1", "MOZ_CRASHREPORTER_DISABLE=1")
	stderr, err := cmd.StderrPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		t.Fatalf("start firefox: %v", err)
	}
	kill := time.AfterFunc(patience, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() {
		kill.Reset(patience)
		_ = cmd.Wait() // The test has told what went wrong.
		kill.Stop()
	})
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if _, url, found := strings.Cut(lines.Text(), "WebDriver BiDi listening on "); found {
			kill.Stop()
			go func() { _, _ = io.Copy(io.Discard, stderr) }() // Wait closes the pipe.
			return url
		}
	}
	t.Fatal("firefox ended before it listened")
	return ""
}

func (f *Firefox) try(method string, params object, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	f.calls++
	if err := wsjson.Write(ctx, f.socket, object{"id": f.calls, "method": method, "params": params}); err != nil {
		return err
	}
	for {
		var reply struct {
			ID             int
			Error, Message string
			Result         json.RawMessage
			Params         struct{ Type, Level, Text string }
		}
		switch err := wsjson.Read(ctx, f.socket, &reply); {
		case err != nil:
			return err
		case reply.Params.Level == "error":
			f.t.Errorf("the browser reports: %s", reply.Params.Text)
		case reply.ID != f.calls:
		case reply.Error != "":
			return fmt.Errorf("%s: %s", reply.Error, reply.Message)
		case result == nil:
			return nil
		default:
			return json.Unmarshal(reply.Result, result)
		}
	}
}

func (f *Firefox) call(method string, params object, result any) {
	f.t.Helper()
	if err := f.try(method, params, result); err != nil {
		f.t.Fatalf("%s: %v", method, err)
	}
}

// await returns what an expression gives once that is not empty, on this page or on one
// that follows.
func (f *Firefox) await(expression string) string {
	f.t.Helper()
	evaluate := func(expression string) string {
		var got struct{ Result struct{ Value string } }
		// It fails while one page gives way to the next.
		_ = f.try("script.evaluate", object{"expression": expression, "target": object{"context": f.tab}, "awaitPromise": false}, &got)
		return got.Result.Value
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if value := evaluate(`String(document.readyState == "complete" && (` + expression + `) || "")`); value != "" {
			return value
		}
	}
	f.t.Fatalf("gave up waiting for %s\nThe page shows:\n%s", expression, evaluate("location + document.body.innerText"))
	return ""
}

// Open starts to go to a URL.
func (f *Firefox) Open(url string) {
	f.t.Helper()
	f.await(`window.leaving = true`)
	f.call("browsingContext.navigate", object{"context": f.tab, "url": url, "wait": "none"}, nil)
	f.await(`!window.leaving && !document.documentElement.hasAttribute("data-locked")`)
}

// Click clicks something with the mouse, once it is visible.
func (f *Firefox) Click(selector string) {
	f.t.Helper()
	var x, y int
	centre := f.await(fmt.Sprintf(`(e => e?.checkVisibility() && (e.scrollIntoView({block: "center"}), e = e.getBoundingClientRect(),
		Math.round(e.x + e.width / 2) + " " + Math.round(e.y + e.height / 2)))(document.querySelector(%q))`, selector))
	if _, err := fmt.Sscan(centre, &x, &y); err != nil {
		f.t.Fatal(err)
	}
	f.perform("pointer", []object{{"type": "pointerMove", "x": x, "y": y}, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}})
}

// Type types into the field that a CSS selector finds.
func (f *Firefox) Type(selector, text string) {
	f.t.Helper()
	f.Click(selector)
	var keys []object
	for _, key := range text {
		keys = append(keys, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	f.perform("key", keys)
}

func (f *Firefox) perform(device string, actions []object) {
	f.t.Helper()
	f.call("input.performActions", object{"context": f.tab, "actions": []object{{"type": device, "id": device, "actions": actions}}}, nil)
}

// Awaits waits until the page, or one that follows, shows a text. It returns that page's URL.
func (f *Firefox) Awaits(text string) string {
	f.t.Helper()
	return f.await(fmt.Sprintf("document.body.innerText.includes(%q) && location.href", text))
}

// Look saves the page, if INSEAM_SCREENSHOTS names a directory.
func (f *Firefox) Look(name string) {
	f.t.Helper()
	if dir := os.Getenv("INSEAM_SCREENSHOTS"); dir != "" {
		var shot struct{ Data []byte }
		f.call("browsingContext.captureScreenshot", object{"context": f.tab, "origin": "document"}, &shot)
		if err := os.WriteFile(filepath.Join(dir, name+"-firefox.png"), shot.Data, 0o600); err != nil {
			f.t.Fatal(err)
		}
	}
}
