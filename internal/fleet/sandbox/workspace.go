package sandbox

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/knack/knack/internal/format/layout"
)

// Limits on how much of a workspace is read.
const (
	maxOwnSkills     = 200
	maxOwnDocument   = 256 << 10
	maxWorkspaceSize = 4 << 20
)

// A Workspace has the SKILL.md of each skill that the agent itself keeps in the sandbox, by the folder's name.
type Workspace map[string][]byte

// WithinLimits returns as much of a workspace as the limits allow, in the order of its names.
func (w Workspace) WithinLimits() Workspace {
	kept := Workspace{}
	size := 0
	for _, id := range slices.Sorted(maps.Keys(w)) {
		document := w[id]
		fits := len(document) <= maxOwnDocument && size+len(document) <= maxWorkspaceSize
		if isWorkspaceID(id) && fits && len(kept) < maxOwnSkills {
			kept[id] = document
			size += len(document)
		}
	}
	return kept
}

// isWorkspaceID reports whether a name in the skills' folder can be that of a skill of the agent's.
func isWorkspaceID(id string) bool {
	if id == "" || id == System || id == User || len(id) > maxName || layout.IsSkipped(id) {
		return false
	}
	return utf8.ValidString(id) && !strings.ContainsAny(id, `/\`) && !strings.ContainsFunc(id, unicode.IsControl)
}

// Workspace reads the agent's own skills, and nothing else.
// It returns nil if the skills' folder is there and cannot be read.
func (f Folder) Workspace() Workspace {
	root, err := f.open(false)
	if errors.Is(err, fs.ErrNotExist) {
		return Workspace{}
	}
	if err != nil {
		return nil
	}
	defer root.Close()

	return workspaceIn(root)
}

// workspaceIn leaves out what it cannot read, since the agent's own skills never fail a sync.
func workspaceIn(root *os.Root) Workspace {
	ids, _ := namesIn(root, ".")
	slices.Sort(ids)

	workspace := Workspace{}
	size := 0
	for _, id := range ids {
		if len(workspace) == maxOwnSkills || size > maxWorkspaceSize {
			break
		}
		if !isWorkspaceID(id) {
			continue
		}

		files, _ := entriesIn(root, id)
		entry := layout.EntryIn(files)
		if entry == "" {
			continue
		}
		document, _ := readIn(root, id+"/"+entry, maxOwnDocument)
		if document != nil {
			workspace[id] = document
			size += len(document)
		}
	}
	return workspace.WithinLimits()
}
