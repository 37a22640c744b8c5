// Package publish releases a repository of skills. From one description in knack.yaml it writes the
// marketplaces and manifests that clients read, and the well-known index, and commits and tags them.
// It never contacts a remote.
package publish

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/gate/policy"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// Options say what to publish, and how far to go.
type Options struct {
	Dir    string
	Limits skill.Limits
	// Version replaces the description's, if it is set.
	Version string
	DryRun  bool
	// NoTag writes the files, and leaves git alone.
	NoTag bool
	// Force publishes skills that scan as dangerous.
	Force bool
	// Policies say which verdicts of the scan fail, whatever Force says.
	Policies policy.Set
}

// A State is how far a release got.
type State string

// The states.
const (
	Refused   State = "refused"   // a skill has a problem, and nothing was written
	Drafted   State = "drafted"   // only a description was written, for the author to read
	Planned   State = "planned"   // by a dry run
	Written   State = "written"   // but not committed
	Published State = "published" // committed and tagged
	Current   State = "current"   // the tag already has all of this
)

// A Report is the result of [Run].
type Report struct {
	State    State      `json:"state"`
	Name     string     `json:"name"`
	Version  string     `json:"version"`
	Tag      string     `json:"tag"`
	Skills   []*Checked `json:"skills"`
	LeftOut  []LeftOut  `json:"leftOut"`
	Files    []File     `json:"files"`
	Warnings []string   `json:"warnings"`
}

// A LeftOut is a skill in the repository that is not published.
type LeftOut struct {
	Path string `json:"path"`
	Why  string `json:"why"` // follows "it is"
}

// A release is one run of [Run].
type release struct {
	options     Options
	dir         string // absolute
	git         repository
	status      status
	files       *filePlan
	description *Description
	report      *Report
}

func (r *release) warnf(format string, args ...any) {
	r.report.Warnings = append(r.report.Warnings, fmt.Sprintf(format, args...))
}

// Run checks a repository's skills and publishes them. A skill's problems are in the report, and are no error.
func Run(ctx context.Context, options Options) (*Report, error) {
	r, err := start(ctx, options)
	if err != nil {
		return nil, err
	}
	defer r.files.root.Close()

	fetcher := &source.Fetcher{Limits: options.Limits}
	found, err := fetcher.Fetch(ctx, source.Spec{Kind: source.Path, Location: r.dir})
	if err != nil {
		return nil, err
	}
	isDraft, err := r.describe(ctx, found)
	if err != nil {
		return nil, err
	}

	// A draft would replace what the author wrote in the manifests by hand, so they read it first.
	if isDraft && len(found.Plugins) > 0 && !options.DryRun {
		return r.finish(Drafted), r.files.write()
	}

	plugins, err := resolvePlugins(r.description, found)
	if err != nil {
		return nil, err
	}
	r.report.Skills, err = r.checkSkills(ctx, plugins)
	if err != nil {
		return nil, err
	}
	r.noteLeftOut(found)
	if slices.ContainsFunc(r.report.Skills, func(c *Checked) bool { return len(c.Problems) > 0 }) {
		r.files.planned = nil
		return r.finish(Refused), nil
	}

	if err := r.planFiles(plugins); err != nil {
		return nil, err
	}
	state, err := r.carryOut(ctx)
	if err != nil {
		return nil, err
	}
	return r.finish(state), nil
}

func start(ctx context.Context, options Options) (*release, error) {
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, err
	}
	if !disk.IsDir(dir) {
		return nil, fault.Invalidf("%s is not a folder; give the top folder of a repository of skills", options.Dir)
	}
	if options.Version != "" {
		options.Version, err = parseVersion(options.Version)
		if err != nil {
			return nil, err
		}
	}

	r := &release{
		options: options,
		dir:     dir,
		git:     repository{dir: dir},
		report:  &Report{Skills: []*Checked{}, LeftOut: []LeftOut{}, Warnings: []string{}},
	}
	notRoot := r.git.checkIsRoot(ctx)
	if notRoot != nil && !options.NoTag {
		return nil, notRoot
	}
	if notRoot == nil {
		r.status, err = r.git.status(ctx)
		if err != nil {
			return nil, err
		}
	}

	root, err := os.OpenRoot(dir)
	r.files = &filePlan{root: root}
	return r, err
}

// describe reads the description or drafts one, and plans knack.yaml with it.
func (r *release) describe(ctx context.Context, found *source.Source) (isDraft bool, err error) {
	src, err := r.files.readText(descriptionFile)
	if err != nil {
		return false, err
	}
	r.description, err = parseDescription(src)
	if err != nil {
		return false, err
	}

	isDraft = r.description == nil
	edited := src
	switch {
	case isDraft:
		r.description, err = r.draft(ctx, found)
		if err == nil {
			edited, err = withDescription(src, r.description)
		}
	case r.options.Version != "":
		r.description.Version = r.options.Version
		edited, err = withVersion(src, r.options.Version)
	}
	if err != nil {
		return false, err
	}

	if err := r.description.check(); err != nil {
		return false, err
	}
	return isDraft, r.planDescription(src, edited)
}

// planDescription keeps the encoding and the line ends that the author saved knack.yaml with.
func (r *release) planDescription(src, edited string) error {
	old, err := r.files.read(descriptionFile)
	if err != nil {
		return err
	}
	if edited == src {
		return r.files.plan(descriptionFile, old)
	}

	content, err := text.EncodeLike(old, edited)
	if err != nil {
		return err
	}
	return r.files.plan(descriptionFile, content)
}

func (r *release) noteLeftOut(found *source.Source) {
	isPublished := map[string]bool{}
	for _, c := range r.report.Skills {
		isPublished[c.Path] = true
	}
	for _, s := range found.All() {
		if isPublished[s.Path] {
			continue
		}
		why := s.Why()
		if s.Reason == "" || s.Reason == source.ReasonUnlisted {
			why = "in no plugin of " + descriptionFile
		}
		r.report.LeftOut = append(r.report.LeftOut, LeftOut{Path: s.Path, Why: why})
	}
}

func (r *release) planFiles(plugins []*resolvedPlugin) error {
	if err := r.planMarketplaces(plugins); err != nil {
		return err
	}
	for _, p := range plugins {
		if err := r.planManifests(p); err != nil {
			return err
		}
	}
	return r.planIndex(r.report.Skills)
}

// isGenerated reports whether a path at the repository's root is of a kind that a release writes.
func (r *release) isGenerated(name string) bool {
	others := []string{descriptionFile, claudeMarketplace, codexMarketplace, cursorMarketplace}
	isInIndex := isWithin(path.Join(r.description.Site, indexFolder), name)
	return isInIndex || slices.Contains(clientManifests, name) || slices.Contains(others, name)
}

func (r *release) finish(state State) *Report {
	r.report.State = state
	r.report.Name = r.description.Name
	r.report.Version = r.description.Version
	r.report.Tag = r.tag()
	r.report.Files = append([]File{}, r.files.planned...)
	return r.report
}
