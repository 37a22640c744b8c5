package install

import (
	"context"
	"fmt"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/autorun"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// A Review is what a person should see of a skill before they trust it.
type Review struct {
	Name     string   `json:"name"`
	Path     string   `json:"path"`
	Digest   string   `json:"digest"`
	Version  string   `json:"version"` // of its files
	Document string   `json:"document"`
	Files    []string `json:"files"`
	// Others is the content of the files besides the document, as a patch.
	Others string       `json:"others"`
	Scan   *scan.Report `json:"scan"`
	// SelfRunning is what a client would run without asking.
	SelfRunning []autorun.Trigger `json:"selfRunning,omitempty"`
	// Patch is the difference from the version that was last trusted, if any was.
	Patch string `json:"patch,omitempty"`
	// Adds is what it can do that that version could not.
	Adds     *scan.Capabilities `json:"adds,omitempty"`
	Reviewed bool               `json:"reviewed"`
	// Executables are the files that may be run, which the digest does not cover.
	Executables []string `json:"executables,omitempty"`
	// Removable says that this person can reject the skill by removing it.
	Removable bool `json:"removable,omitempty"`
	// InProject says that the skill is one of the project's, so that the review can be recorded there.
	InProject bool `json:"inProject,omitempty"`

	files *tree.Tree
}

// Review reads a skill once, so that what is accepted is what was shown.
func (m *Manager) Review(ctx context.Context, agent string, s *catalog.Skill) (*Review, error) {
	files, err := s.Shelf.Tree(s.Entry)
	if err != nil {
		return nil, err
	}
	opened, err := files.Open(s.Name, m.Gate.Limits())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Location(), err)
	}

	r := &Review{Name: s.Name, Path: s.Location(), Digest: files.Digest().String(), Version: files.ID(), files: files}
	document, _ := opened.ReadFile(layout.Entry) // it is in memory
	r.Document, _ = text.Decode(document)
	for _, f := range tree.Differences(nil, files) {
		r.Files = append(r.Files, f.Path)
	}

	shown, err := m.readable(files)
	if err != nil {
		return nil, err
	}
	alone, _ := tree.New([]tree.File{tree.Plain(layout.Entry, document, false)}) // the path is valid
	r.Others = tree.Patch(alone, shown)
	r.Executables = shown.Executables()
	_, r.Removable = m.shelfToRemoveFrom(s)
	r.InProject = s.Exposure == catalog.Cloned
	r.SelfRunning = autorun.Find(shown)
	r.Scan, err = scan.FS(ctx, shown.AsFolder().FS(), ".", scan.WithLimits(m.Gate.Limits()))
	if err != nil {
		return nil, err
	}

	trusted, err := m.Gate.LastTrusted(ctx, agent, s.Name)
	if err != nil || trusted == nil {
		return r, err
	}
	trusted, err = m.readable(trusted)
	if err != nil {
		return nil, err
	}
	r.Patch = tree.Patch(trusted, shown)
	r.Adds = m.Gate.Adds(ctx, trusted, shown)
	return r, nil
}

// readable leaves a skill's private files out for an owner. An admin must see every file that a review covers.
func (m *Manager) readable(files *tree.Tree) (*tree.Tree, error) {
	if m.Actor.IsAdmin() {
		return files, nil
	}
	shared, _, err := files.Shared("")
	return shared, err
}

// TeamDigest returns the digest of a review's files less the person's own, which no teammate has.
func (m *Manager) TeamDigest(r *Review) skill.Digest { return m.TeamFiles(r.Path, r.files).Digest() }

// Accept trusts the reviewed content, until any of it changes.
func (m *Manager) Accept(ctx context.Context, r *Review) error {
	return m.Gate.Review(ctx, m.Actor, r.Name, r.files)
}

// Reject removes a skill that waits for a review, if its files are still those of a version. The skill need not
// be the one that its name means to the agent.
func (m *Manager) Reject(ctx context.Context, s *catalog.Skill, version string) (*Report, error) {
	from, ok := m.shelfToRemoveFrom(s)
	if !ok {
		return nil, fault.Invalidf("%s is not in a folder that you can change through knack", s.Location())
	}
	return m.RemoveSkill(ctx, from, s, version)
}

// shelfToRemoveFrom returns a skill's shelf, if that is one of the manager's, or the commons for an admin.
func (m *Manager) shelfToRemoveFrom(s *catalog.Skill) (shelf.Ref, bool) {
	candidates := m.refs()
	if s.Tier == catalog.Commons {
		candidates = append(candidates, m.Others...)
	}
	for _, ref := range candidates {
		if ref.Location() == s.Shelf.Path(".") && s.Path != "." {
			return ref, true
		}
	}
	return shelf.Ref{}, false
}
