package scan

import (
	"iter"
	"maps"
	"slices"

	"github.com/knack/knack/scan/internal/flow"
)

// Capabilities are what a skill can be seen to use, with no judgement of the skill.
// Each list is sorted, and never nil.
type Capabilities struct {
	Hosts     []string `json:"hosts"`     // in any URL, including links to documentation
	Variables []string `json:"variables"` // the environment variables that the skill reads
	Commands  []string `json:"commands"`
	// Writes are paths outside the working folder that the skill writes or deletes.
	// A part that is not known is "*".
	Writes []string `json:"writes"`
}

// Since returns what c has and old lacks, such as what an update adds.
func (c Capabilities) Since(old Capabilities) Capabilities {
	return Capabilities{
		Hosts:     addedNames(c.Hosts, old.Hosts),
		Variables: addedNames(c.Variables, old.Variables),
		Commands:  addedNames(c.Commands, old.Commands),
		Writes:    addedNames(c.Writes, old.Writes),
	}
}

// addedNames returns the names in now that are not in before. The result is never nil.
func addedNames(now, before []string) []string {
	had := map[string]bool{}
	for _, name := range before {
		had[name] = true
	}

	added := []string{}
	for _, name := range now {
		if !had[name] {
			added = append(added, name)
		}
	}
	return added
}

// All yields each list that is not empty, under its name in JSON.
func (c Capabilities) All() iter.Seq2[string, []string] {
	lists := []struct {
		label string
		names []string
	}{
		{label: "hosts", names: c.Hosts},
		{label: "variables", names: c.Variables},
		{label: "commands", names: c.Commands},
		{label: "writes", names: c.Writes},
	}

	return func(yield func(string, []string) bool) {
		for _, list := range lists {
			if len(list.names) > 0 && !yield(list.label, list.names) {
				return
			}
		}
	}
}

// hostCapability extends the tracer's kinds of capability with hosts, which are found in any text.
const hostCapability = flow.Write + 1

// capabilitySets holds a set of names for each kind of capability.
type capabilitySets [hostCapability + 1]map[string]bool

func (c *capabilitySets) add(kind flow.Capability, name string) {
	if c[kind] == nil {
		c[kind] = map[string]bool{}
	}
	if !c[kind][name] {
		c[kind][spellOut(name)] = true // spellOut also copies the name, so the file's text can be freed
	}
}

func (c *capabilitySets) addAll(other capabilitySets) {
	for kind, names := range other {
		for name := range names {
			c.add(flow.Capability(kind), name)
		}
	}
}

func (c *capabilitySets) sorted() Capabilities {
	list := func(kind flow.Capability) []string {
		names := slices.AppendSeq([]string{}, maps.Keys(c[kind]))
		slices.Sort(names)
		return names
	}

	return Capabilities{
		Hosts:     list(hostCapability),
		Variables: list(flow.Variable),
		Commands:  list(flow.Command),
		Writes:    list(flow.Write),
	}
}
