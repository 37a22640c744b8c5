package publish

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/signature"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// A Checked is a skill of a release, with what its checks found.
type Checked struct {
	Name    string       `json:"name"`
	Path    string       `json:"path"`
	Digest  string       `json:"digest,omitempty"`
	Verdict scan.Verdict `json:"verdict,omitempty"`
	// Problems each stop the release.
	Problems []string `json:"problems"`

	description string
	files       *tree.Tree
}

func (c *Checked) addProblem(format string, args ...any) {
	c.Problems = append(c.Problems, fmt.Sprintf(format, args...))
}

// checkSkills checks each skill of some plugins once, and returns them sorted by name.
func (r *release) checkSkills(ctx context.Context, plugins []*resolvedPlugin) ([]*Checked, error) {
	var skills []*source.Skill
	seen := map[*source.Skill]bool{}
	for _, p := range plugins {
		for _, member := range p.members {
			if !seen[member] {
				seen[member] = true
				skills = append(skills, member)
			}
		}
	}
	slices.SortStableFunc(skills, func(a, b *source.Skill) int { return strings.Compare(a.Name, b.Name) })

	checked := make([]*Checked, len(skills))
	err := parallel.Try(len(skills), func(i int) error {
		checked[i] = r.checkSkill(ctx, skills[i])
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}

	for i := 1; i < len(checked); i++ {
		if checked[i].Name == checked[i-1].Name {
			checked[i].addProblem("%s has the same name, and an index can list only one; rename it", checked[i-1].Path)
		}
	}
	return checked, nil
}

func (r *release) checkSkill(ctx context.Context, s *source.Skill) *Checked {
	c := &Checked{Name: s.Name, Path: s.Path, Problems: []string{}, description: s.Description}
	files, err := r.publishedFiles(ctx, s)
	if err != nil {
		c.addProblem("%v", err)
		return c
	}
	c.files = files
	c.Digest = files.Digest().String()

	folder := path.Base(s.Path)
	if s.Path == "." {
		folder = s.Name // a clone can have any name
	}
	opened, err := files.Open(folder, r.options.Limits)
	if err != nil {
		c.addProblem("%v", err)
		return c
	}
	c.addInvalid(opened.Validate())

	if err := files.CheckCredentials(); err != nil {
		c.addProblem("%v", err)
	}
	if signed := signature.OfTree(files); signed.State == signature.Altered || signed.State == signature.Invalid {
		c.addProblem("%v; sign it again with 'knack sign', or delete the signature", signed.Err())
	}

	report, err := scan.FS(ctx, files.FS(), ".", scan.WithLimits(r.options.Limits))
	if err != nil {
		c.addProblem("cannot scan it: %v", err)
		return c
	}
	c.Verdict = report.Verdict
	if err := r.options.Policies.CheckVerdict(report.Verdict); err != nil {
		c.addProblem("%v", err)
	} else if report.Verdict == scan.Danger && !r.options.Force {
		c.addProblem("it scans as dangerous; see why with 'knack scan %s', and publish with --force if you mean it",
			filepath.Join(r.options.Dir, s.Path))
	}
	return c
}

func (c *Checked) addInvalid(report skill.Report) {
	for _, finding := range report.Errors {
		c.addProblem("line %d: %s; %s", finding.Line, finding.Message, finding.Remedy)
	}
}

// publishedFiles returns the files that a clone of the release would have of a skill. A skill at the repository's
// root comes without the release's own files, or its archive would have to hold itself.
func (r *release) publishedFiles(ctx context.Context, s *source.Skill) (*tree.Tree, error) {
	loaded, err := s.Load(ctx)
	if err != nil {
		return nil, err
	}

	files := slices.DeleteFunc(slices.Clone(loaded.Files), func(f tree.File) bool {
		name := path.Join(s.Path, f.Path)
		return r.status.ignores(name) || r.isGenerated(name)
	})
	return tree.New(files)
}
