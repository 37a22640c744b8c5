package catalog

import (
	"maps"
	"slices"
)

// An Extent is where a skill is disabled.
type Extent string

// The extents.
const (
	Nowhere    Extent = ""
	InProject  Extent = "project"
	Everywhere Extent = "everywhere"
)

// Words returns the extent as it follows "disabled" in a sentence.
func (e Extent) Words() string {
	if e == InProject {
		return "in this project"
	}
	return string(e)
}

// Switches are the names that a person has turned off or on. The project's switch beats the one for everywhere.
// Two are equal if nothing changed between them.
type Switches struct {
	InProject  *Choices // may be nil
	Everywhere *Choices // may be nil
}

// Disabled returns where a name is disabled, or Nowhere if it is on here.
func (s Switches) Disabled(name string) Extent {
	isOnHere, hasOwnSwitch := s.InProject.byPath()[name]
	switch {
	case isOnHere:
		return Nowhere
	case s.IsOffEverywhere(name):
		return Everywhere
	case hasOwnSwitch:
		return InProject
	}
	return Nowhere
}

// IsOffEverywhere reports whether a name is disabled in all projects that make no exception.
func (s Switches) IsOffEverywhere(name string) bool {
	isOn, hasSwitch := s.Everywhere.byPath()[name]
	return hasSwitch && !isOn
}

// Names returns the names that have a switch, sorted. A name need not be a skill's.
func (s Switches) Names() []string {
	names := slices.Collect(maps.Keys(s.InProject.byPath()))
	names = slices.AppendSeq(names, maps.Keys(s.Everywhere.byPath()))
	slices.Sort(names)
	return slices.Compact(names)
}

// Switches returns the switches that the view was made with.
func (v *View) Switches() Switches { return v.switches }

// markDisabled marks the skills whose names are turned off. Each is copied first, since other views may share it.
func (v *View) markDisabled() {
	for _, name := range v.switches.Names() {
		i, found := v.position(name)
		if !found {
			continue
		}
		marked := *v.Skills[i]
		marked.Disabled = v.switches.Disabled(name)
		v.Skills[i] = &marked
	}
}

// IsDisabled reports whether a person has turned the skill off. It can still be read, updated and removed.
func (s *Skill) IsDisabled() bool { return s.Disabled != Nowhere }

// EnableCommand returns the command that turns a disabled skill on again, wherever it is off.
func (s *Skill) EnableCommand() string {
	if s.Disabled == Everywhere {
		return "knack enable " + s.Name + " -g"
	}
	return "knack enable " + s.Name
}
