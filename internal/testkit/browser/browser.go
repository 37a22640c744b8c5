// Package browser drives a headless Chromium or Firefox for tests, as a person would.
package browser

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

// A driver is one tab of one kind of browser.
type driver interface {
	navigate(url string) error
	evaluate(expression string) (string, error)
	click(selector string) error
	sendKeys(selector, keys string) error
	newTab() driver
}

// A Tab fails its test at any error. In Chromium it also fails at any error that a page reports.
type Tab struct {
	t      testing.TB
	driver driver
}

func (b Tab) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatalf("%v, on a page that says: %.1500q", err, b.Eval("document.body.innerText"))
	}
}

// NewTab opens another tab of the same browser, which shares its cookies and its local storage.
func (b Tab) NewTab() Tab { return Tab{t: b.t, driver: b.driver.newTab()} }

// Eval returns an expression's value as text, or "" while the page is changing.
func (b Tab) Eval(expression string) string {
	value, _ := b.driver.evaluate("String(" + expression + ")")
	return value
}

// Go opens an address.
func (b Tab) Go(url string) {
	b.t.Helper()
	b.must(b.driver.navigate(url))
}

// Click clicks with the mouse.
func (b Tab) Click(selector string) {
	b.t.Helper()
	b.must(b.driver.click(selector))
}

// Type presses keys in a field.
func (b Tab) Type(selector, keys string) {
	b.t.Helper()
	b.must(b.driver.sendKeys(selector, keys))
}

// Fill replaces the text of a field, as pasting does.
func (b Tab) Fill(selector, value string) {
	b.t.Helper()
	const script = `(field => (field.value = %s, field.dispatchEvent(new Event("input", {bubbles: true}))))(%s)`
	quoted, err := json.Marshal(value)
	testkit.Must(b.t, err)
	b.Until(fmt.Sprintf(script, quoted, Element(selector)), "true")
}

// Leave does something that leads to another page, and waits for that page.
func (b Tab) Leave(step func()) {
	b.t.Helper()
	// A page that Back brings out of the browser's memory has its old variables, so the mark is cleared on leaving.
	b.Eval(`(window.left = true, addEventListener("pagehide", () => delete window.left))`)
	step()
	b.Until(`!window.left && document.readyState`, "complete")
}

// Follow clicks, and waits for the page that this leads to.
func (b Tab) Follow(selector string) {
	b.t.Helper()
	b.Leave(func() { b.Click(selector) })
}

// Reload loads the page again.
func (b Tab) Reload() {
	b.t.Helper()
	b.Leave(func() { b.Eval("location.reload()") })
}

// Back presses the browser's Back button.
func (b Tab) Back() {
	b.t.Helper()
	b.Leave(func() { b.Eval("history.back()") })
}

// Forward presses the browser's Forward button.
func (b Tab) Forward() {
	b.t.Helper()
	b.Leave(func() { b.Eval("history.forward()") })
}

// Answer gives the same answer to every question that the present page asks with confirm.
func (b Tab) Answer(yes bool) { b.Eval(fmt.Sprintf("window.confirm = () => %t", yes)) }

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

// Element returns the expression for the first element that a selector matches.
func Element(selector string) string {
	return "document.querySelector(" + strconv.Quote(selector) + ")"
}
