package catalog

import (
	"strings"

	"github.com/knack/knack/internal/text/fault"
)

// DefaultAgent is the agent that always exists, and owns the user's folders.
const DefaultAgent = "default"

// CheckAgent refuses an agent's ID that could not safely be a folder's name.
func CheckAgent(id string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789-_"
	if id == "" || len(id) > 64 || id[0] == '-' || strings.Trim(id, allowed) != "" {
		return fault.Invalidf("the agent id %.80q is not 1 to 64 lower-case letters, digits, hyphens and underscores",
			id)
	}
	return nil
}
