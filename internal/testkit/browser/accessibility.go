package browser

import (
	"fmt"
	"os"
	"strings"

	"github.com/knack/knack/internal/testkit"
)

// runAxe takes axe's options, and leaves a line for each serious fault in window.faults.
const runAxe = `(delete window.faults, axe.run(document, %s).then(({violations}) => {
	const serious = violations.filter(v => v.impact === "serious" || v.impact === "critical");
	window.faults = serious.flatMap(v => v.nodes.map(n => v.id + ": " + n.html.slice(0, 200))).join("\n");
}, error => window.faults = String(error)))`

// AccessibilityFaults returns the serious and critical faults that axe-core finds on the page, by the
// rules that are named or else by all. KNACK_AXE is the path of axe.min.js; without it this finds nothing.
func (b Tab) AccessibilityFaults(rules ...string) string {
	b.t.Helper()
	path := os.Getenv("KNACK_AXE")
	if path == "" {
		if testkit.IsRequired("axe") {
			b.t.Fatal("KNACK_AXE does not name axe.min.js")
		}
		return ""
	}

	if b.Eval("typeof axe") == "undefined" {
		script, err := os.ReadFile(path)
		testkit.Must(b.t, err)
		_, err = b.driver.evaluate(string(script) + `;""`)
		b.must(err)
	}

	options := `{preload: false, resultTypes: ["violations"]}`
	if len(rules) > 0 {
		options = `{preload: false, resultTypes: ["violations"], runOnly: ["` + strings.Join(rules, `","`) + `"]}`
	}
	b.Eval(fmt.Sprintf(runAxe, options))
	b.Until("typeof window.faults", "string")
	return b.Eval("window.faults")
}
