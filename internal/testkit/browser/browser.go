// Package browser drives a headless Chromium for tests, as a person would.
package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/knack/knack/internal/testkit"
)

// A Tab fails its test at any error, and at any that a page reports.
type Tab struct {
	t   testing.TB
	ctx context.Context
}

// Open starts a browser that can resolve no name, and so reaches only addresses that it is given.
func Open(t testing.TB) Tab {
	program := ""
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium"} {
		if found, err := exec.LookPath(name); err == nil {
			program = found
		}
	}
	if program == "" {
		testkit.Lacking(t, "chromium", "put it on PATH")
	}

	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program),
		chromedp.DisableGPU,
		chromedp.WindowSize(1280, 900),
		chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Env("HOME="+t.TempDir()),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return watch(ctx, t)
}

// watch opens the tab of a context, and fails the test at any error that its pages report.
func watch(ctx context.Context, t testing.TB) Tab {
	testkit.Must(t, chromedp.Do(ctx))
	testkit.Must(t, chromedp.Listen(ctx, func(event any) {
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			t.Errorf("a script failed: %v", e.ExceptionDetails)
		case *log.EventEntryAdded:
			if e.Entry.Source == "security" {
				t.Errorf("the policy had to step in: %s", e.Entry.Text)
			}
		}
	}))
	return Tab{t: t, ctx: ctx}
}

// Do runs steps.
func (b Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatalf("%v, on a page that says: %.1500q", err, b.Eval("document.body.innerText"))
	}
}

// Eval returns an expression's value as text, or "" while the page is changing.
func (b Tab) Eval(expression string) string {
	value, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	return value
}

// Go opens an address.
func (b Tab) Go(url string) {
	b.t.Helper()
	b.Do(chromedp.Navigate(url))
}

// Click clicks with the mouse.
func (b Tab) Click(selector string) {
	b.t.Helper()
	b.Do(chromedp.Click(chromedp.CSS(selector)))
}

// Follow clicks, and waits for the page that this leads to.
func (b Tab) Follow(selector string) {
	b.t.Helper()
	b.Eval("window.left = true")
	b.Click(selector)
	b.Until(`!window.left && document.readyState`, "complete")
}

// Type presses keys in a field.
func (b Tab) Type(selector, keys string) {
	b.t.Helper()
	b.Do(chromedp.SendKeys(chromedp.CSS(selector), keys))
}

// Until waits for an expression's value to have some parts.
func (b Tab) Until(expression string, parts ...string) {
	b.t.Helper()
	testkit.Eventually(b.t, func() error {
		value := b.Eval(expression)
		if i := slices.IndexFunc(parts, func(part string) bool { return !strings.Contains(value, part) }); i >= 0 {
			return fmt.Errorf("%s has no %q: %.1500q", expression, parts[i], value)
		}
		return nil
	})
}

// Sees waits for the page to show some text.
func (b Tab) Sees(parts ...string) {
	b.t.Helper()
	b.Until("document.body.innerText", parts...)
}

// Resize also chooses the theme, light or dark.
func (b Tab) Resize(width, height int64, theme string) {
	b.Do(chromedp.EmulateViewport(width, height))
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	testkit.Must(b.t, err)
}

// Photograph writes a PNG of the window.
func (b Tab) Photograph(file string) {
	image, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	testkit.Must(b.t, errors.Join(err, os.WriteFile(file, image, 0o644)))
}

// Press presses keys wherever the focus is.
func (b Tab) Press(keys string) {
	b.t.Helper()
	b.Do(chromedp.KeyEvent(keys))
}

// NewTab opens another tab of the same browser, which shares its cookies and its local storage.
func (b Tab) NewTab() Tab {
	ctx, closeTab := chromedp.NewContext(b.ctx)
	b.t.Cleanup(closeTab)
	return watch(ctx, b.t)
}

// leave runs a script that leads to another page, and waits for that page.
func (b Tab) leave(script string) {
	b.t.Helper()
	// A page that Back brings out of the browser's memory has its old variables, so the mark is cleared on leaving.
	b.Eval(`(window.left = true, addEventListener("pagehide", () => delete window.left), ` + script + `)`)
	b.Until(`!window.left && document.readyState`, "complete")
}

// Reload loads the page again.
func (b Tab) Reload() {
	b.t.Helper()
	b.leave("location.reload()")
}

// Back presses the browser's Back button.
func (b Tab) Back() {
	b.t.Helper()
	b.leave("history.back()")
}

// Forward presses the browser's Forward button.
func (b Tab) Forward() {
	b.t.Helper()
	b.leave("history.forward()")
}

// Fill replaces the text of a field, as pasting does.
func (b Tab) Fill(selector, value string) {
	b.t.Helper()
	const script = `(field => (field.value = %s, field.dispatchEvent(new Event("input", {bubbles: true}))))(%s)`
	quoted, err := json.Marshal(value)
	testkit.Must(b.t, err)
	b.Until(fmt.Sprintf(script, quoted, Element(selector)), "true")
}

// Element returns the expression for the first element that a selector matches.
func Element(selector string) string {
	return "document.querySelector(" + strconv.Quote(selector) + ")"
}
