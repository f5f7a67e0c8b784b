package browser

import (
	"context"
	"fmt"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// Keys presses keys wherever the focus is. Package chromedp/kb names the special ones.
func (b *Browser) Keys(keys string) {
	b.t.Helper()
	run(b, "press keys", chromedp.KeyEvent(keys))
}

// Shortcut presses a key as a keyboard does, so that a page can keep its character
// from being typed. Keys sends that in any case.
func (b *Browser) Shortcut(key string) {
	b.t.Helper()
	b.within("press "+key, func(ctx context.Context) error {
		_, err := chromedp.Call(ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: key, Text: key})
		return err
	})
}

// Holds reports whether a JavaScript expression is true of the page.
func (b *Browser) Holds(expression string) bool {
	b.t.Helper()
	return run(b, "evaluate "+expression, chromedp.Evaluate[bool]("Boolean("+expression+")"))
}

// Until waits until a JavaScript expression is true of the page, which stays the same.
func (b *Browser) Until(expression string) {
	b.t.Helper()
	run(b, "wait until "+expression, chromedp.Evaluate[bool](
		"new Promise(done => { const look = () => ("+expression+") ? done(true) : setTimeout(look, 20); look() })", chromedp.EvalAwaitPromise))
}

// Awaits waits until the page shows a text without being loaded again.
func (b *Browser) Awaits(text string) {
	b.t.Helper()
	b.Until(fmt.Sprintf("document.body.innerText.includes(%q)", text))
}

// Back goes to the page before.
func (b *Browser) Back() {
	b.t.Helper()
	run(b, "go back", chromedp.NavigateBack())
}

// Reload loads the page again.
func (b *Browser) Reload() {
	b.t.Helper()
	run(b, "reload", chromedp.Reload())
}

// ClickAt clicks a point of the window, as a pointer that has not moved does.
func (b *Browser) ClickAt(x, y float64) {
	b.t.Helper()
	run(b, "click", chromedp.MouseClickXY(x, y))
}

// Centre returns the middle of an element in the window.
func (b *Browser) Centre(selector string) (x, y float64) {
	b.t.Helper()
	at := run(b, "find "+selector, chromedp.Evaluate[[2]float64](
		fmt.Sprintf("(r => [r.x + r.width / 2, r.y + r.height / 2])(document.querySelector(%q).getBoundingClientRect())", selector)))
	return at[0], at[1]
}

// SetZone puts the browser in a time zone.
func (b *Browser) SetZone(name string) {
	b.t.Helper()
	b.within("set the time zone", func(ctx context.Context) error {
		_, err := chromedp.Call(ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: name})
		return err
	})
}

// SendTwice makes the page send its next form twice, and show the second answer.
func (b *Browser) SendTwice() {
	b.t.Helper()
	b.Holds(`(() => {
		const submit = HTMLFormElement.prototype.submit;
		const twice = async (form, button) => {
			if (button?.name) form.append(Object.assign(document.createElement("input"), {type: "hidden", name: button.name, value: button.value}));
			await fetch(form.action, {method: "POST", body: new URLSearchParams(new FormData(form)), redirect: "manual"});
			submit.call(form);
		};
		HTMLFormElement.prototype.submit = function () { twice(this) };
		addEventListener("submit", event => event.defaultPrevented || (event.preventDefault(), twice(event.target, event.submitter)));
	})()`)
}
