// Package browser drives Chromium and Firefox through the pages, as a person would. Every
// method fails the test where it cannot do its job, and so does a script error or
// a breach of a page's security policy.
package browser

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/webauthn"
	"github.com/chromedp/chromedp"
)

const patience = 90 * time.Second

// Browser is one tab of a Chromium with a fresh profile.
type Browser struct {
	t   testing.TB
	ctx context.Context

	scriptless bool
}

// New starts a browser, which ends with the test.
func New(t testing.TB) *Browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.NoSandbox, chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.WSURLReadTimeout(patience), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"))
	ctx, stopProcess := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stopTab := chromedp.NewContext(ctx)
	messages, drained := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(drained)
		for m, err := range messages {
			if err == nil && (m.Type == chromedp.ConsoleException || m.Type == chromedp.ConsoleError && !strings.HasPrefix(m.Text, "Failed to load resource") ||
				strings.Contains(m.Text, "Content Security Policy")) {
				t.Errorf("the browser reports: %s", m.Text)
			}
		}
	}()
	t.Cleanup(func() { stopTab(); stopProcess(); <-drained })
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("start chromium: %v", err)
	}
	return &Browser{t: t, ctx: ctx}
}

func (b *Browser) within(what string, do func(context.Context) error) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := do(ctx); err != nil {
		ctx, cancel := context.WithTimeout(b.ctx, patience/10)
		defer cancel()
		shown, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText")) // It only helps to explain.
		b.t.Fatalf("%s: %v\nThe page shows:\n%s", what, err, shown)
	}
}

func run[T any](b *Browser, what string, action chromedp.Action[T]) (result T) {
	b.t.Helper()
	b.within(what, func(ctx context.Context) (err error) {
		result, err = chromedp.Run(ctx, action)
		return err
	})
	return result
}

// Open goes to a URL.
func (b *Browser) Open(url string) {
	b.t.Helper()
	run(b, "open "+url, chromedp.Navigate(url))
	if !b.scriptless { // A script takes a locked page to the one that was meant.
		run(b, "unlock "+url, chromedp.WaitReady(chromedp.CSS("html:not([data-locked]) > body")))
	}
}

// Type fills in the field that a CSS selector finds.
func (b *Browser) Type(selector, text string) {
	b.t.Helper()
	field := chromedp.CSS(selector)
	run(b, "find "+selector, chromedp.WaitVisible(field))
	run(b, "empty "+selector, chromedp.Evaluate[string]("document.querySelector("+strconv.Quote(selector)+").value = ''"))
	run(b, "type into "+selector, chromedp.SendKeys(field, text))
}

// Choose picks the option of a list that has this value.
func (b *Browser) Choose(selector, value string) {
	b.t.Helper()
	run(b, "choose in "+selector, chromedp.SetValue(chromedp.CSS(selector), value))
}

// Click clicks something that leads to no other page, once it is visible.
func (b *Browser) Click(selector string) {
	b.t.Helper()
	run(b, "click "+selector, chromedp.Click(chromedp.CSS(selector)))
}

// Press clicks a button or a link, and waits for the page that follows.
func (b *Browser) Press(selector string) {
	b.t.Helper()
	b.within("press "+selector, func(ctx context.Context) error {
		_, err := chromedp.RunResponse(ctx, chromedp.Click(chromedp.CSS(selector)))
		return err
	})
}

// Text returns what an element shows, once it is visible.
func (b *Browser) Text(selector string) string {
	b.t.Helper()
	return strings.TrimSpace(run(b, "read "+selector, chromedp.Text(chromedp.CSS(selector), chromedp.NodeVisible)))
}

// Sees checks that the page shows each of texts.
func (b *Browser) Sees(texts ...string) {
	b.t.Helper()
	shown := b.Text("body")
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			b.t.Fatalf("%s does not show %q, but:\n%s", b.Location(), text, shown)
		}
	}
}

// Location returns the page's URL.
func (b *Browser) Location() string {
	b.t.Helper()
	return run(b, "read the location", chromedp.Location())
}

// DisableScripts turns JavaScript off for the pages that follow.
func (b *Browser) DisableScripts() {
	b.t.Helper()
	b.scriptless = true
	b.within("disable scripts", func(ctx context.Context) error {
		_, err := chromedp.Call(ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
		return err
	})
}

// AddAuthenticator gives the browser a place for passkeys, whose person always agrees.
func (b *Browser) AddAuthenticator() {
	b.t.Helper()
	b.within("add an authenticator", func(ctx context.Context) error {
		if _, err := chromedp.Call(ctx, webauthn.Enable, webauthn.EnableParams{}); err != nil {
			return err
		}
		_, err := chromedp.Call(ctx, webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{Options: &webauthn.VirtualAuthenticatorOptions{
			Protocol: webauthn.AuthenticatorProtocolCtap2, Transport: webauthn.AuthenticatorTransportInternal,
			HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true,
		}})
		return err
	})
}

// Look checks that the page fits a phone's width. If INSEAM_SCREENSHOTS names a
// directory, it also saves the page there, narrow and wide, light and dark.
func (b *Browser) Look(name string) {
	b.t.Helper()
	const phone, desktop, height = 360, 1100, 720
	run(b, "narrow the window", chromedp.EmulateViewport(phone, height))
	if width := run(b, "measure", chromedp.Evaluate[int]("document.documentElement.scrollWidth")); width > phone {
		b.t.Errorf("the page %s is %d pixels wide on a screen of %d", name, width, phone)
	}
	b.screenshots(name + "-narrow")
	run(b, "widen the window", chromedp.EmulateViewport(desktop, height))
	b.screenshots(name + "-wide")
}

func (b *Browser) screenshots(name string) {
	b.t.Helper()
	dir := os.Getenv("INSEAM_SCREENSHOTS")
	if dir == "" {
		return
	}
	capture := chromedp.FullScreenshot(100)
	if b.Holds("document.documentElement.scrollHeight > 4 * innerHeight") {
		capture = chromedp.CaptureScreenshot() // Of a long page, what is in view.
	}
	for _, scheme := range []string{"dark", "light"} {
		b.within("take a screenshot", func(ctx context.Context) error {
			media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
			if _, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, media); err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(dir, name+"-"+scheme+".png"), run(b, "capture", capture), 0o600)
		})
	}
}
