package browser

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/knack/knack/internal/testkit"
)

// A chromium is one tab of Chromium.
type chromium struct {
	t   testing.TB
	ctx context.Context
}

// Open starts a Chromium that can resolve no name, and so reaches only addresses that it is given.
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
	return Tab{t: t, driver: watch(ctx, t)}
}

// watch opens the tab of a context, and fails the test at any error that its pages report.
func watch(ctx context.Context, t testing.TB) chromium {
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
	return chromium{t: t, ctx: ctx}
}

// do runs a step in the foreground, since a tab behind another draws nothing, and so takes no clicks.
func (c chromium) do(step chromedp.Action[chromedp.Void]) error {
	ctx, cancel := context.WithTimeout(c.ctx, time.Minute)
	defer cancel()
	if _, err := chromedp.Call(ctx, page.BringToFront, cdp.Empty{}); err != nil {
		return err
	}
	return chromedp.Do(ctx, step)
}

func (c chromium) navigate(url string) error { return c.do(chromedp.Navigate(url)) }

func (c chromium) evaluate(expression string) (string, error) {
	return chromedp.Run(c.ctx, chromedp.Evaluate[string](expression))
}

func (c chromium) click(selector string) error { return c.do(chromedp.Click(chromedp.CSS(selector))) }

func (c chromium) sendKeys(selector, keys string) error {
	return c.do(chromedp.SendKeys(chromedp.CSS(selector), keys))
}

func (c chromium) newTab() driver {
	ctx, closeTab := chromedp.NewContext(c.ctx)
	c.t.Cleanup(closeTab)
	return watch(ctx, c.t)
}

// IsChromium reports whether the methods below can be used.
func (b Tab) IsChromium() bool {
	_, is := b.driver.(chromium)
	return is
}

func (b Tab) chromium() chromium {
	b.t.Helper()
	c, is := b.driver.(chromium)
	if !is {
		b.t.Fatal("only Chromium can do this step")
	}
	return c
}

// Resize also chooses the theme, light or dark.
func (b Tab) Resize(width, height int64, theme string) {
	c := b.chromium()
	b.must(c.do(chromedp.EmulateViewport(width, height)))
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}
	_, err := chromedp.Call(c.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	b.must(err)
}

// Photograph writes a PNG of the window.
func (b Tab) Photograph(file string) {
	image, err := chromedp.Run(b.chromium().ctx, chromedp.CaptureScreenshot())
	b.must(errors.Join(err, os.WriteFile(file, image, 0o644)))
}

// Press presses keys wherever the focus is.
func (b Tab) Press(keys string) {
	b.t.Helper()
	b.must(b.chromium().do(chromedp.KeyEvent(keys)))
}

// TabTo presses the Tab key until an element has the focus.
func (b Tab) TabTo(selector string) {
	b.t.Helper()
	const mostPresses = 400
	for range mostPresses {
		if b.Eval("document.activeElement === "+Element(selector)) == "true" {
			return
		}
		b.Press(kb.Tab)
	}
	b.t.Fatalf("the Tab key does not reach %s", selector)
}
