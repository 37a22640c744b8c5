package delivery

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// The backends that need no provider.
const (
	Host   = "host"   // a folder on a gateway's machine
	Docker = "docker" // such a folder, mounted into a container
	Pull   = "pull"   // the sandbox fetches its skills from a gateway
	None   = "none"   // the agent has no sandbox
)

// Backends lists every backend that can be chosen.
var Backends = []string{Host, Docker, "e2b", "daytona", "tenki", Pull, None}

const (
	maxSettingsBytes = 4096
	maxProviderID    = 200
)

// IsLocal reports whether a backend's home is a folder on a gateway's machine.
func IsLocal(backend string) bool {
	return backend == Host || backend == Docker
}

// Merge returns an agent's sandbox with the given settings changed, or nil for the backend [None].
// Settings that are not given keep their old values, unless the backend changes.
func Merge(old *store.Sandbox, given store.Sandbox) (*store.Sandbox, error) {
	merged := store.Sandbox{Backend: given.Backend}
	if old != nil && (given.Backend == "" || given.Backend == old.Backend) {
		merged = *old
	}
	if merged.Backend == None {
		if given != (store.Sandbox{Backend: given.Backend}) {
			return nil, fault.Invalidf("the backend none takes no home and no other setting; " +
				"leave those out, or choose another backend")
		}
		return nil, nil
	}

	merged.Home = cmp.Or(given.Home, merged.Home)
	merged.ID = cmp.Or(given.ID, merged.ID)
	merged.Mount = cmp.Or(given.Mount, merged.Mount)
	merged.Node = cmp.Or(given.Node, merged.Node)
	merged.User = cmp.Or(given.User, merged.User)
	merged.UserOnly = cmp.Or(given.UserOnly, merged.UserOnly)
	if given.Dir != "" {
		merged.Dir = path.Clean(given.Dir)
	}
	return &merged, checkSettings(merged)
}

// checkSettings refuses settings with which no sync could work.
func checkSettings(box store.Sandbox) error {
	local := IsLocal(box.Backend)
	freeText := box.Home + box.Mount + box.Node + box.User + box.Dir

	switch {
	case !slices.Contains(Backends, box.Backend):
		return fault.Invalidf("a sandbox's backend is %s", text.List(Backends, "or"))
	case len(freeText) > maxSettingsBytes || strings.ContainsFunc(freeText, unicode.IsControl):
		return fault.Invalidf("a sandbox's settings may have 4,096 bytes, and no control character")
	case local && !filepath.IsAbs(box.Home):
		return fault.Invalidf("a %s sandbox needs a home: the full path of a folder on the gateway's machine",
			box.Backend)
	case !local && isRelative(box.Home), isRelative(box.Mount):
		return fault.Invalidf("home and mount are full paths")
	case box.Mount != "" && box.Backend != Docker,
		box.Node != "" && !local,
		box.User != "" && box.Backend != "e2b":
		return fault.Invalidf("mount is only for docker, node for host and docker, and user for e2b")
	case !isProviderID(box.ID):
		return fault.Invalidf("the sandbox id %.80q is not letters, digits, dots, hyphens and underscores", box.ID)
	case box.Dir != "":
		return fault.Mark(fault.Invalid, sandbox.CheckDir(box.Dir))
	}
	return nil
}

// isRelative reports whether a path inside a sandbox is given, and is not a full path.
func isRelative(p string) bool {
	return p != "" && !path.IsAbs(p)
}

// isProviderID reports whether a sandbox's ID is safe in a URL's path and host.
func isProviderID(id string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789._-"
	if len(id) > maxProviderID || strings.HasPrefix(id, ".") {
		return false
	}
	return strings.Trim(strings.ToLower(id), allowed) == ""
}
