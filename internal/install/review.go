package install

import (
	"context"
	"fmt"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/autorun"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/scan"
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
	document, _ := opened.ReadFile("SKILL.md") // it is in memory
	r := &Review{Name: s.Name, Path: s.Location(), Digest: files.Digest().String(), Version: files.ID(), files: files}
	r.Document, _ = text.Decode(document)
	for _, f := range tree.Differences(nil, files) {
		r.Files = append(r.Files, f.Path)
	}
	alone, _ := tree.New([]tree.File{tree.Plain("SKILL.md", document, false)}) // the path is valid
	r.Others = tree.Patch(alone, files)
	if r.Scan, err = scan.FS(ctx, files.AsFolder().FS(), ".", scan.WithLimits(m.Gate.Limits())); err != nil {
		return nil, err
	}
	r.SelfRunning = autorun.Find(files)

	trusted, err := m.Gate.LastTrusted(ctx, agent, s.Name)
	if trusted != nil {
		r.Patch = tree.Patch(trusted, files)
		r.Adds = m.Gate.Adds(ctx, trusted, files)
	}
	return r, err
}

// Accept trusts the reviewed content, until any of it changes.
func (m *Manager) Accept(ctx context.Context, r *Review) error {
	return m.Gate.Review(ctx, m.Actor, r.Name, r.files)
}
