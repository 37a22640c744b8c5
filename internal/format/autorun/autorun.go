// Package autorun finds what a coding client would run by itself once a skill
// lies in its skills folder, so that a person can be asked about exactly that.
// It only reads the skill's files.
//
// Clients differ, and change between versions. Where they would read a file in
// different ways, whatever any of them would run counts.
package autorun

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/text"
)

// A Kind is one way in which a skill runs by itself.
type Kind string

// The kinds of trigger.
const (
	Hook       Kind = "hook"       // runs at an event of the client's
	Command    Kind = "command"    // runs as the client loads the text that holds it
	MCPServer  Kind = "mcp-server" // is started, or connected to, with the client
	LSPServer  Kind = "lsp-server" // is started when a file of its language is opened
	Monitor    Kind = "monitor"    // runs in the background of a session
	Unreadable Kind = "unreadable" // configuration that a client may understand though knack does not
)

// A Trigger is one thing that a client would run unasked.
type Trigger struct {
	Kind Kind   `json:"kind"`
	File string `json:"file"` // the file that declares it
	// Detail is the command or server, on one line that is safe for a terminal.
	// It is never shortened, since a person agrees to what it says.
	Detail string `json:"detail"`
	// Fingerprint covers the declaration and the skill's files that it names,
	// directly or through other files.
	Fingerprint string `json:"fingerprint"`
}

// Find returns a skill's triggers, sorted by file, kind and detail. A nil tree has none.
func Find(t *tree.Tree) []Trigger {
	if t == nil {
		return nil
	}

	f := &finder{documents: map[string]bool{}}
	f.addFiles(t.AsFolder())
	for _, file := range f.files {
		if path.Base(file.key) == "skill.md" {
			f.readDocument(file)
		}
	}
	for _, folder := range f.skillFolders() {
		f.readFolder(folder)
	}

	return f.triggers(t)
}

// Added returns the triggers of after that are new or changed.
func Added(before, after []Trigger) []Trigger {
	known := make(map[string]bool, len(before))
	for _, trigger := range before {
		known[trigger.Fingerprint] = true
	}

	var added []Trigger
	for _, trigger := range after {
		if !known[trigger.Fingerprint] {
			added = append(added, trigger)
		}
	}
	return added
}

// A finder collects the declarations in one skill.
type finder struct {
	files        []*file         // by key
	documents    map[string]bool // the paths of the Markdown files that were read
	declarations []declaration
}

// A declaration is a trigger before the files that it names are followed.
type declaration struct {
	kind       Kind
	file       string
	detail     string
	definition string // everything in it that decides what runs, and when
	commands   string // the text that may name files
}

func (f *finder) declare(d declaration) {
	f.declarations = append(f.declarations, d)
}

func (f *finder) declareUnreadable(name, reason, content string) {
	f.declare(declaration{kind: Unreadable, file: name, detail: reason, definition: content, commands: content})
}

// maxFollowed bounds the work that one skill can cause. With more declarations
// than this, each fingerprint covers the whole skill.
const maxFollowed = 256

func (f *finder) triggers(whole *tree.Tree) []Trigger {
	if len(f.declarations) == 0 {
		return nil
	}

	index := newNameIndex(f.files)
	var triggers []Trigger
	for _, d := range f.declarations {
		sum := sha256.New()
		fmt.Fprintf(sum, "%s %+q %+q\n", d.kind, d.file, d.definition)
		if len(f.declarations) > maxFollowed {
			fmt.Fprintln(sum, whole.ID())
		} else {
			for _, named := range index.follow(d.commands) {
				fmt.Fprintf(sum, "%x %+q\n", named.sum(), named.path)
			}
		}

		triggers = append(triggers, Trigger{
			Kind:        d.kind,
			File:        d.file,
			Detail:      text.Line(d.detail),
			Fingerprint: fmt.Sprintf("sha256:%x", sum.Sum(nil)),
		})
	}

	slices.SortFunc(triggers, func(a, b Trigger) int {
		return cmp.Or(
			cmp.Compare(a.File, b.File),
			cmp.Compare(a.Kind, b.Kind),
			cmp.Compare(a.Detail, b.Detail),
			cmp.Compare(a.Fingerprint, b.Fingerprint),
		)
	})
	return slices.Compact(triggers)
}
