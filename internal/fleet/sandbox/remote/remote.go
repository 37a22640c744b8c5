// Package remote has the clients of the hosted sandboxes: E2B, Daytona and Tenki. Each client reads its
// key and its address from the same variables as the provider's own SDKs. Only the command line imports
// this package, so that programs which embed knack do not link it.
package remote

import (
	"cmp"
	"strings"

	"github.com/knack/knack/internal/fleet/sandbox"
)

// Providers returns the provider of each hosted backend, by the backend's name.
func Providers(getenv func(string) string) map[string]sandbox.Provider {
	env := environment(getenv)
	return map[string]sandbox.Provider{
		"e2b":     newE2B(env).open,
		"daytona": newDaytona(env).open,
		"tenki":   newTenki(env).open,
	}
}

// An environment looks up variables.
type environment func(name string) string

// get returns the first of some variables that is set, without surrounding spaces or a final slash.
func (env environment) get(names ...string) string {
	var value string
	for _, name := range names {
		value = cmp.Or(value, strings.TrimRight(strings.TrimSpace(env(name)), "/"))
	}
	return value
}
