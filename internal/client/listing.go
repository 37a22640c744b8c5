package client

import (
	"os"
	"slices"
	"strconv"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/text"
)

// A listing is how a client shows its model the skills that it finds on disk. Real budgets grow
// with the model's context; these are the clients' defaults.
type listing struct {
	budget           int    // in characters
	budgetVariable   string // the environment variable that overrides budget
	descriptionLimit int    // the length at which a description is cut
	showsPath        bool
}

// headerRules name the findings despite which knack reads a skill's header, and clients do not.
var headerRules = []string{"encoding", "line-ends", "header-position", "header-unclosed", "key-case"}

// Lists reports whether the client shows its model a skill that is in one of its folders. Clients
// are stricter than knack, so knack must still offer the skills that they pass over.
func (c *Client) Lists(e *shelf.Entry) bool { return !e.UserOnly && c.Finds(e) }

// Finds is Lists, but also counts the skills that only the user may start.
func (c *Client) Finds(e *shelf.Entry) bool {
	if e.Entry != layout.Entry {
		return false
	}
	if e.Depth() != 1 && !c.findsNested {
		return false
	}
	if c.listsHeaderless {
		return true
	}

	if e.Summarized { // knack took the description from the body
		return false
	}
	for _, warning := range e.Warnings {
		if slices.Contains(headerRules, warning.Rule) || slices.Contains(c.strictRules, warning.Rule) {
			return false
		}
	}
	return true
}

// Budget returns how many characters the client spends on listing skills before it cuts
// descriptions or drops skills, or 0 if it states no budget.
func (c *Client) Budget() int {
	if c.listing == nil {
		return 0
	}
	override, err := strconv.Atoi(os.Getenv(c.listing.budgetVariable))
	if err == nil && override > 0 {
		return override
	}
	return c.listing.budget
}

// Cost returns how many characters one skill takes in the client's list. For a client that states no budget, it
// counts only the skill's own words and its path.
func (c *Client) Cost(name, description, path string) int {
	if c.listing == nil {
		return text.Length(name) + text.Length(description) + text.Length(path)
	}

	// A skill's line is "- name: description (file: path)".
	cost := len("- : \n") + text.Length(name) + min(text.Length(description), c.listing.descriptionLimit)
	if c.listing.showsPath {
		cost += len(" (file: )") + text.Length(path)
	}
	return cost
}
