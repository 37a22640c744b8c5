package api

import (
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/learn/curator"
)

// A Row is a skill in a listing.
type Row struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Tier        catalog.Tier   `json:"tier"`
	Path        string         `json:"path"`
	Trust       catalog.Trust  `json:"trust"`
	State       curator.State  `json:"state"`
	Pinned      bool           `json:"pinned"`
	UserOnly    bool           `json:"userOnly"`
	Slash       string         `json:"slash,omitempty"`
	ShadowedBy  string         `json:"shadowedBy,omitempty"`
	Withheld    string         `json:"withheld,omitempty" doc:"Why a dangerous skill is kept from the agent."`
	Disabled    catalog.Extent `json:"disabled,omitempty" enum:"project,everywhere" doc:"Where it is turned off."`
	Missing     []string       `json:"missing"`
	Warnings    []string       `json:"warnings"`
	Marks       []string       `json:"marks,omitempty" doc:"A few words each, to show beside the name."`
}

// RowOf describes a skill for a listing.
func RowOf(
	view *catalog.View, check *catalog.Checker, s *catalog.Skill, state curator.State, pins map[string]bool,
) Row {
	needs := check.Missing(s.Requires)
	row := Row{
		Name:        s.Name,
		Description: s.Description,
		Tier:        s.Tier,
		Path:        s.Location(),
		Trust:       s.Trust(),
		State:       state,
		Pinned:      pins[s.Name],
		UserOnly:    s.UserOnly,
		Slash:       view.Command(s),
		Withheld:    s.WhyWithheld(),
		Disabled:    s.Disabled,
		Missing:     needs.Names(),
		Warnings:    s.Notes(),
	}
	if s.ShadowedBy != nil {
		row.ShadowedBy = s.ShadowedBy.Location()
	}

	if state != curator.Active {
		row.Marks = []string{string(state)}
	} else if row.Pinned {
		row.Marks = []string{"pinned"}
	}
	row.Marks = append(row.Marks, MarksOf(s, needs)...)
	return row
}

// MarksOf returns the few words that a list shows beside a skill's name.
func MarksOf(s *catalog.Skill, needs catalog.Needs) []string {
	var marks []string
	if s.Danger != nil {
		marks = append(marks, "withheld")
	}
	if s.IsDisabled() {
		marks = append(marks, "disabled")
	}
	if s.ShadowedBy != nil {
		marks = append(marks, "shadowed")
	}
	if len(s.Shadows) > 0 {
		marks = append(marks, "shadows "+string(s.Shadows[0].Tier))
	}
	if s.Trust() == catalog.Community {
		marks = append(marks, "unreviewed")
	}
	if s.UserOnly {
		marks = append(marks, "user-only")
	}
	if len(s.Warnings) > 0 {
		marks = append(marks, "repaired")
	}
	if len(needs) > 0 {
		marks = append(marks, "needs "+needs.String())
	}
	return marks
}
