//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install"
)

// peerSample is how many of the skills with outside links there are for each that npm's skills installs.
const peerSample = 5

// A wholeTally is what became of skills that were each installed alone.
type wholeTally struct {
	skills, failed, forced int
	forcedByCopy           int // the scan objects to a file that came along
	linked, whole          int
	extraFiles             []int // for each skill with an outside link
	mostSkills             int   // that came along with one
	peerTried, peerWhole   int
}

// benchWhole installs each skill of each repository alone, and looks whether its links still work.
func benchWhole(l *lab) error {
	clones, err := filepath.Glob(filepath.Join(os.Getenv("KNACK_REPOS"), "*+*"))
	if err != nil || len(clones) == 0 {
		return errors.New("set KNACK_REPOS to a folder with clones of the repositories in docs/performance.md")
	}

	var t wholeTally
	for _, clone := range clones {
		if err := l.installEach(context.Background(), clone, &t); err != nil {
			return fmt.Errorf("%s: %w", clone, err)
		}
	}
	if t.linked == 0 {
		return errors.New("no skill has a link that leaves its folder")
	}

	slices.Sort(t.extraFiles)
	fmt.Printf("  %d skills; %d could not be installed; %d needed --force, %d of them for a linked file\n",
		t.skills, t.failed, t.forced, t.forcedByCopy)
	fmt.Printf("  knack: %d of %d with outside links keep them all\n", t.whole, t.linked)
	fmt.Printf("  skills: %d of a sample of %d\n", t.peerWhole, t.peerTried)
	fmt.Printf("  extra files: median %d, largest %d; most extra skills: %d\n",
		t.extraFiles[len(t.extraFiles)/2], slices.Max(t.extraFiles), t.mostSkills)
	l.atLeast("% that keep every link of their own", 100*float64(t.whole)/float64(t.linked), 98)
	return nil
}

func (l *lab) installEach(ctx context.Context, clone string, t *wholeTally) error {
	clone, err := filepath.Abs(clone)
	if err != nil {
		return err
	}
	home := filepath.Join(l.dir, "whole")
	defer os.RemoveAll(home)

	a, err := app.Open(app.Options{Home: filepath.Join(home, ".knack"), UserHome: home, WorkDir: home, Discover: true})
	if err != nil {
		return err
	}
	defer a.Close()
	m, err := a.Managers.For(ctx, gate.Person(), catalog.DefaultAgent)
	if err != nil {
		return err
	}
	m.Confirm = func(*install.Outcome, install.Question) bool { return true }
	from, err := m.Open(ctx, "file://"+clone)
	if err != nil {
		return err
	}

	for _, offered := range from.Skills {
		if err := l.installAlone(ctx, m, clone, install.Pick{Source: from, Skill: offered}, t); err != nil {
			return fmt.Errorf("%s: %w", offered.Path, err)
		}
	}
	return nil
}

// installAlone installs a skill on an empty shelf, judges it, and removes it with all that came along.
func (l *lab) installAlone(
	ctx context.Context, m *install.Manager, clone string, pick install.Pick, t *wholeTally,
) error {
	links, err := outsideLinks(clone, filepath.Join(clone, pick.Skill.Path))
	if err != nil {
		return err
	}
	report, err := t.install(ctx, m, pick)
	if err != nil {
		return err
	}

	o := report.Skills[0]
	label := filepath.Base(clone) + "/" + pick.Skill.Path
	t.skills++
	if o.Error != "" {
		t.failed++
		fmt.Printf("  not installed: %s: %s\n", label, o.Error)
	}
	if len(links) > 0 {
		t.judge(label, links, report)
		if t.linked%peerSample == 0 {
			if err := l.tryPeer(clone, pick.Skill.Path, links, t); err != nil {
				return err
			}
		}
	}
	if o.Error != "" {
		return nil
	}

	if _, err := m.Remove(ctx, []string{o.Name}); err != nil {
		return err
	}
	left, _ := filepath.Glob(filepath.Join(m.Shelves[0].Location(), "[^.]*")) // the pattern is valid
	if len(left) > 0 {
		return fmt.Errorf("its removal left %v", left)
	}
	return nil
}

// install overrules the scan if it must, since the peer has none.
func (t *wholeTally) install(ctx context.Context, m *install.Manager, pick install.Pick) (*install.Report, error) {
	report, err := m.Install(ctx, m.Shelves[0], []install.Pick{pick}, install.Options{})
	if err != nil || report.Skills[0].Status != install.Refused {
		return report, err
	}

	t.forced++
	alone := pick
	alone.NoDeps = true
	report, err = m.Install(ctx, m.Shelves[0], []install.Pick{alone}, install.Options{DryRun: true})
	if err != nil {
		return nil, err
	}
	if !report.Failed() {
		t.forcedByCopy++
	}
	return m.Install(ctx, m.Shelves[0], []install.Pick{pick}, install.Options{Force: true})
}

func (t *wholeTally) judge(label string, links []outsideLink, report *install.Report) {
	t.linked++
	o := report.Skills[0]
	if broken := firstBroken(links, o.Path); broken != nil {
		fmt.Printf("  broken: %s/%s:%d: %s\n", label, broken.file, broken.line+1, broken.text)
	} else {
		t.whole++
	}

	extra := len(o.Copied)
	for _, companion := range report.Skills[1:] {
		if files := companion.NewFiles(); files != nil {
			extra += len(files.Files)
		}
	}
	t.extraFiles = append(t.extraFiles, extra)
	t.mostSkills = max(t.mostSkills, len(report.Skills)-1)
}

func firstBroken(links []outsideLink, installed string) *outsideLink {
	for _, link := range links {
		if !link.works(installed) {
			return &link
		}
	}
	return nil
}

// tryPeer has npm's skills install the skill in a folder of a clone, into an empty project.
func (l *lab) tryPeer(clone, folder string, links []outsideLink, t *wholeTally) error {
	top := filepath.Join(l.dir, "peer")
	s := &site{home: filepath.Join(top, "home"), project: filepath.Join(top, "project")}
	if err := s.empty(); err != nil {
		return err
	}
	out, err := s.command("skills", "add", filepath.Join(clone, folder), "-a", "codex", "-y").CombinedOutput()
	installed, _ := filepath.Glob(filepath.Join(s.project, ".agents", "skills", "*")) // the pattern is valid
	if errors.Is(err, exec.ErrNotFound) {
		return err
	}
	if len(installed) == 0 {
		fmt.Printf("  skills did not install %s, which is left out of its sample: %.80q\n", folder, out)
		return nil
	}

	t.peerTried++
	if firstBroken(links, installed[0]) == nil {
		t.peerWhole++
	}
	return nil
}
