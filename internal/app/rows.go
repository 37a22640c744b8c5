package app

import (
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/curator"
)

// A Row is a skill in a listing.
type Row struct {
	Name        string        `json:"name"`
	Description string        `json:"description"`
	Tier        catalog.Tier  `json:"tier"`
	Path        string        `json:"path"`
	Trust       catalog.Trust `json:"trust"`
	State       curator.State `json:"state"`
	Pinned      bool          `json:"pinned"`
	UserOnly    bool          `json:"userOnly"`
	Slash       string        `json:"slash,omitempty"`
	ShadowedBy  string        `json:"shadowedBy,omitempty"`
	Missing     []string      `json:"missing"`
	Warnings    []string      `json:"warnings"`
}

// RowOf describes one.
func RowOf(view *catalog.View, check *catalog.Checker, s *catalog.Skill, state curator.State, pins map[string]bool) Row {
	row := Row{
		Name: s.Name, Description: s.Description, Tier: s.Tier, Path: s.Location(), Trust: s.Trust(),
		State: state, Pinned: pins[s.Name], UserOnly: s.UserOnly, Slash: view.Command(s), Missing: check.Missing(s.Requires).Names(), Warnings: s.Notes(),
	}
	if s.ShadowedBy != nil {
		row.ShadowedBy = s.ShadowedBy.Location()
	}
	return row
}
