//go:build unix

package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/knack/knack/internal/server/console"
	"github.com/knack/knack/internal/testkit/browser"
)

// A formCase is one form of the console, which tryForms sends with a double click, a reload, Back,
// and a change made meanwhile. Each try has a fresh name, for whatever skill or agent it needs.
type formCase struct {
	pattern string                    // one of console.FormPatterns
	open    func(c tour, name string) // makes what the form needs, opens its page, and fills it in
	button  string                    // a selector, in which NAME stands for the name

	done    string // what the page then says, in which NAME stands for the name
	changes int    // how many entries the form adds to the audit log

	// meanwhile makes the open form stale, after which the form must change nothing and the page must say
	// refused. It is nil only for a form that depends on nothing that its page shows.
	meanwhile func(c tour, name string)
	refused   string
}

func TestEveryFormOfTheConsoleIsTried(t *testing.T) {
	tried := slices.Concat(
		libraryForms, editorForms, installForms, pluginForms, inboxForms, updateForms,
		fleetForms, sharingForms, curatorForms, historyForms, settingsForms, rolloutForms,
	)
	for _, pattern := range console.FormPatterns() {
		if !slices.ContainsFunc(tried, func(form formCase) bool { return form.pattern == pattern }) {
			t.Errorf("the form %s has no formCase", pattern)
		}
	}
}

func (c tour) auditLength() int {
	type event struct{ ID int64 }
	return len(parse[[]event](c.t, c.admin("GET /api/admin/audit?limit=10000", 200)))
}

func tryForms(c tour, forms []formCase) {
	for i, form := range forms {
		c.t.Logf("the form %s, by %s", form.pattern, form.button)
		form.tryRepeating(c, fmt.Sprintf("twice-%d", i))
		if form.meanwhile != nil {
			form.tryStale(c, fmt.Sprintf("stale-%d", i))
		}
	}
}

// sendAhead makes the first click of a double click. A browser often merges two real clicks, so this posts
// the same fields to be sure that two requests race.
const sendAhead = `(button => {
	const address = button.getAttribute("formaction") ?? button.form.getAttribute("action");
	const fields = [...new FormData(button.form, button)];
	const body = new URLSearchParams(fields.map(([name, value]) => [name, value.replace(/\r?\n/g, "\r\n")]));
	fetch(address, {method: "POST", body, redirect: "manual"}).catch(() => {});
	return new URL(address, location).pathname;
})(%s)`

func (f formCase) tryRepeating(c tour, name string) {
	c.t.Helper()
	f.open(c, name)
	button := strings.ReplaceAll(f.button, "NAME", name)
	c.Until(browser.Element(button)+"?.disabled", "false")
	want := c.auditLength() + f.changes

	c.TabTo(button) // so that every form is also sent by keyboard
	address := c.Eval(fmt.Sprintf(sendAhead, browser.Element(button)))
	route := regexp.MustCompile(`\{\w+\}`).ReplaceAllString(f.pattern, `[^/]+`)
	if !regexp.MustCompile(`^/console/agents/[^/]+/` + route + `$`).MatchString(address) {
		c.t.Fatalf("%s posts to %q, and not to %s", button, address, f.pattern)
	}
	isInPlace := c.press(button, func() { c.Press(kb.Enter) })
	c.Sees(strings.ReplaceAll(f.done, "NAME", name))

	check := func(after string) {
		c.t.Helper()
		c.Until(`document.querySelector("main").id`, "main") // and not the browser's own error page
		if got := c.auditLength(); got != want {
			c.t.Fatalf("%s: after %s the audit log has %d entries, and not %d", f.pattern, after, got, want)
		}
	}
	if failure := c.Eval(`document.querySelector("#notice .bad")?.innerText ?? ""`); failure != "" {
		c.t.Fatalf("%s: a double click led to: %s", f.pattern, failure)
	}
	check("a double click")
	c.Reload()
	check("a reload")
	if !isInPlace {
		c.Back()
		check("Back")
	}
}

func (f formCase) tryStale(c tour, name string) {
	c.t.Helper()
	f.open(c, name)
	button := strings.ReplaceAll(f.button, "NAME", name)
	c.Until(browser.Element(button)+"?.disabled", "false")
	f.meanwhile(c, name)
	want := c.auditLength()

	c.press(button, func() { c.Click(button) })
	c.Sees(strings.ReplaceAll(f.refused, "NAME", name))
	if got := c.auditLength(); got != want {
		c.t.Fatalf("%s: a stale form added %d entries to the audit log", f.pattern, got-want)
	}
}

// press sends a form by some means, and reports whether the form is one that stays on its page.
func (c tour) press(button string, send func()) (isInPlace bool) {
	c.t.Helper()
	if c.Eval(browser.Element(button)+`.form.hasAttribute("data-in-place")`) == "true" {
		send()
		return true
	}
	c.Leave(send)
	return false
}
