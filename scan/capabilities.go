package scan

import (
	"iter"
	"maps"
	"slices"

	"github.com/knack/knack/scan/internal/flow"
)

// Capabilities are what a skill can be seen to use, with no judgement of it.
// Each list is sorted, and never nil.
type Capabilities struct {
	Hosts     []string `json:"hosts"`     // in any URL, links to documentation too
	Variables []string `json:"variables"` // of the environment, which it reads
	Commands  []string `json:"commands"`
	// Writes are paths outside the working folder that it writes or deletes. A
	// part that is not known is "*".
	Writes []string `json:"writes"`
}

// Since returns what c has and old lacks, such as what an update adds.
func (c Capabilities) Since(old Capabilities) Capabilities {
	added := func(now, before []string) []string {
		had := map[string]bool{}
		for _, name := range before {
			had[name] = true
		}
		return slices.DeleteFunc(append([]string{}, now...), func(name string) bool { return had[name] })
	}
	return Capabilities{added(c.Hosts, old.Hosts), added(c.Variables, old.Variables), added(c.Commands, old.Commands), added(c.Writes, old.Writes)}
}

// All yields each list that is not empty, under its name in JSON.
func (c Capabilities) All() iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		labels := [...]string{"hosts", "variables", "commands", "writes"}
		for i, names := range [...][]string{c.Hosts, c.Variables, c.Commands, c.Writes} {
			if len(names) > 0 && !yield(labels[i], names) {
				return
			}
		}
	}
}

const host = flow.Write + 1

// uses are sets of names, by kind.
type uses [host + 1]map[string]bool

func (u *uses) add(kind flow.Capability, name string) {
	if u[kind] == nil {
		u[kind] = map[string]bool{}
	}
	if !u[kind][name] {
		u[kind][spellOut(name)] = true // a copy, too, which lets the file's text go
	}
}

func (u *uses) capabilities() Capabilities {
	list := func(kind flow.Capability) []string { return append([]string{}, slices.Sorted(maps.Keys(u[kind]))...) }
	return Capabilities{list(host), list(flow.Variable), list(flow.Command), list(flow.Write)}
}
