package client

import (
	"os"
	"strconv"

	"github.com/knack/knack/internal/text"
)

// A listing is how a client shows its model the skills that it finds on disk.
// Real budgets grow with the model's context; these are the clients' defaults.
type listing struct {
	budget      int    // in characters
	variable    string // that overrides it
	description int    // where one is cut
	withPath    bool
}

// Budget returns how many characters the client spends on listing skills before
// it cuts descriptions or drops skills, or 0 if it states no budget.
func (c *Client) Budget() int {
	if c.listing == nil {
		return 0
	}
	if set, err := strconv.Atoi(os.Getenv(c.listing.variable)); err == nil && set > 0 {
		return set
	}
	return c.listing.budget
}

// Cost returns the characters that one skill takes of the budget.
func (c *Client) Cost(name, description, path string) int {
	if c.listing == nil {
		return 0
	}
	cost := len("- : \n") + text.Length(name) + min(text.Length(description), c.listing.description)
	if c.listing.withPath {
		cost += len(" (file: )") + text.Length(path)
	}
	return cost
}
