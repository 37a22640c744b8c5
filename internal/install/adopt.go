package install

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A importCandidate is a skill that another program has installed.
type importCandidate struct {
	name string
	at   string // on disk; "" if it is only on record
	// source is zero if the skill was written by hand, or if sourceErr says why there is none.
	source    source.Spec
	sourceErr error
	// untouched reports whether files are what the other program installed. It may be nil.
	untouched func(*tree.Tree) bool
}

// Import adopts the skills that a skills-lock.json or a Pepe folder has, or with
// no path, those that other installers have put beside a shelf.
func (m *Manager) Import(ctx context.Context, s Shelf, from string, opts Options) (*Report, error) {
	d, err := m.open(ctx, s, gate.Import)
	if err != nil {
		return nil, err
	}
	var found []importCandidate
	switch info, statErr := os.Stat(from); {
	case from == "":
		found, err = m.besideShelf(ctx, d)
	case statErr != nil:
		err = fault.Invalidf("cannot read %s: %w", from, disk.Cause(statErr))
	case info.IsDir():
		found, err = m.inPepeFolder(ctx, from)
	default:
		found, err = m.inSkillsLock(d, from)
	}
	if err == nil && len(found) == 0 {
		err = fault.Invalidf("there is nothing to import; give a skills-lock.json, or a Pepe folder such as ~/.pepe")
	}
	if err != nil {
		return nil, err
	}
	var outcomes []*Outcome
	for _, f := range found {
		if slices.ContainsFunc(outcomes, func(o *Outcome) bool { return o.Name == f.name }) {
			continue
		}
		o := d.outcome(f.name)
		if err := m.planImport(ctx, d, f, opts, o); err != nil {
			o.fail(Failed, err)
		}
		outcomes = append(outcomes, o)
	}
	return m.apply(ctx, d, outcomes, opts)
}

func (m *Manager) planImport(ctx context.Context, d *desk, f importCandidate, opts Options, o *Outcome) error {
	old, err := d.reader.Read(f.name, f.name, d.lock)
	o.Status = Current
	if err != nil {
		return err
	}
	misread := errors.Is(m.checkImportedSource(d, f.name, old.Known()), ErrMisreadSource)
	// A copy's receipt names no source, and the other installer may know it.
	recorded := old.Known() != nil && old.Known().Kind != origin.Copied
	if recorded && !misread {
		return nil
	}

	if f.sourceErr != nil {
		err := fmt.Errorf("%w; it was not imported, but 'knack install --force %s --source SOURCE' takes it over", f.sourceErr, f.name)
		o.fail(Refused, err)
		return nil
	}

	spec, hasSource := f.source, f.source.Location != ""
	inSource := filepath.Join(spec.Location, filepath.FromSlash(spec.Path))
	if !misread && spec.Kind == source.Path && old.Tree.IsLink() && sameFile(o.Path, inSource) {
		o.Warnings = append(o.Warnings, "it is a link to "+inSource+", so it is always up to date, and was left as it is")
		return nil
	}
	if f.at == "" {
		pick, err := m.pickFrom(ctx, spec, f.name, Pick{}, false)
		if err != nil {
			return err
		}
		pick.Skill = new(*pick.Skill)
		pick.Skill.Name = f.name
		return m.planInstall(ctx, d, pick, opts, o)
	}
	files := old.Tree
	if !sameFile(f.at, o.Path) {
		if files, err = m.Fetcher.Read(ctx, f.at); err != nil {
			return err
		}
		if old.Tree != nil && old.Tree.Revision() == files.Revision() && !hasSource {
			return nil
		} else if old.Tree != nil && old.Tree.Revision() != files.Revision() && !opts.Force {
			o.fail(Refused, fault.Invalidf("%s is another skill of that name; --force replaces it, and keeps it in history", o.Path))
			return nil
		}
	}
	var record *origin.Record
	if hasSource {
		record = m.recordOf(d, spec, files)
		record.Adopted = f.untouched == nil || !f.untouched(files)
		if record.Clients, err = m.chooseClients(d.Shelf, opts.Clients, &origin.Record{Clients: m.linkedClients(d.Shelf, f.name)}); err != nil {
			return err
		}
	}
	o.Status = Imported
	return m.check(ctx, d, shelf.Change{Path: f.name, Name: f.name, Old: old, New: d.state(files, record)}, o)
}

// linkedClients returns those that already have a link to a skill.
func (m *Manager) linkedClients(s Shelf, name string) (ids []string) {
	for _, c := range m.Clients {
		if leadsTo(filepath.Join(c.SkillDir(m.Places, s.Root()), name), filepath.Join(s.Location(), name)) {
			ids = append(ids, c.ID)
		}
	}
	slices.Sort(ids)
	return ids
}

// folders returns the shelf, and then every client's folder of the same scope.
func (m *Manager) folders(d *desk) []string {
	dirs := []string{d.Location()}
	for _, c := range m.Clients {
		if dir := c.SkillDir(m.Places, d.Root()); dir != "" && !slices.Contains(dirs, dir) && disk.Exists(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (m *Manager) besideShelf(ctx context.Context, d *desk) (found []importCandidate, err error) {
	for _, file := range skillsLocks(d) {
		more, err := m.inSkillsLock(d, file)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}

	var marked []importCandidate
	for _, dir := range m.folders(d) {
		folder := shelf.NewFolder(dir, shelf.Options{Limits: m.Gate.Limits()})
		listing, err := folder.List(ctx)
		if err != nil {
			return nil, err
		}
		for _, e := range listing.Entries {
			if s, err := folder.Open(e); e.Marked && err == nil {
				f := importCandidate{name: e.Name, at: folder.Path(e.Path)}
				f.source, f.sourceErr = markedSource(origin.ProvenanceIn(s.Header()), cmp.Or(d.Root(), m.Places.WorkDir))
				marked = append(marked, f)
			}
		}
	}
	return append(marked, found...), nil
}

func (m *Manager) inSkillsLock(d *desk, file string) (found []importCandidate, err error) {
	entries, err := origin.ReadSkillsLock(file)
	if err != nil {
		return nil, err
	}
	lockDir, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return nil, err
	}

	dirs := m.folders(d)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		e := entries[name]
		f := importCandidate{name: skill.Slug(name)}
		f.source, f.sourceErr = lockedSource(e, lockDir)
		f.untouched = func(t *tree.Tree) bool { return computedHash(t) == cmp.Or(e.ComputedHash, e.SkillFolderHash) }
		if i := slices.IndexFunc(dirs, func(dir string) bool { return disk.Exists(filepath.Join(dir, f.name)) }); i >= 0 {
			f.at = filepath.Join(dirs[i], f.name)
		}
		if f.name != "" && cmp.Or(e.SourceURL, e.Source) != "" {
			found = append(found, f)
		}
	}
	return found, nil
}

// computedHash is that of the npm program skills, which sorts as JavaScript does in English.
func computedHash(t *tree.Tree) string {
	files, order := slices.Clone(t.Files), collate.New(language.English)
	slices.SortFunc(files, func(a, b tree.File) int { return order.CompareString(a.Path, b.Path) })
	sum := sha256.New()
	for _, f := range files {
		if f.Mode.IsRegular() {
			sum.Write([]byte(f.Path))
			sum.Write(f.Content)
		}
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// inPepeFolder takes Pepe's home or its skills folder. Only its settings tell a
// person's own skills from installed ones, so without them, or anywhere but in
// Pepe's own home, all count as installed.
func (m *Manager) inPepeFolder(ctx context.Context, dir string) (found []importCandidate, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if below := filepath.Join(dir, "skills"); disk.Exists(below) {
		dir = below
	}
	var config struct {
		Skills struct {
			Installed map[string]struct{ Source, Hash string }
		}
	}
	data, configErr := disk.ReadFile(filepath.Join(filepath.Dir(dir), "config.json"), 64<<20)
	if src, _ := text.Decode(data); configErr == nil {
		configErr = json.Unmarshal([]byte(src), &config)
	}
	folder := shelf.NewFolder(dir, shelf.Options{Limits: m.Gate.Limits()})
	listing, err := folder.List(ctx)
	if err != nil {
		return nil, err
	}
	for _, e := range listing.Entries {
		f := importCandidate{name: e.Name, at: folder.Path(e.Path)}
		if p, installed := config.Skills.Installed[layout.Stem(e.Path, e.Loose())]; installed {
			f.source, f.sourceErr = pepeSource(p.Source, f.at, m.Fetcher.Hub)
			f.untouched = func(t *tree.Tree) bool { // its hash covers only the document
				return len(t.Files) == 1 && skill.Digest(sha256.Sum256(t.Files[0].Content)).String() == p.Hash
			}
		} else if configErr != nil || !m.isPepeHome(filepath.Dir(dir)) {
			f.source = source.Spec{Kind: source.Path, Location: f.at}
			f.untouched = func(*tree.Tree) bool { return true }
		}
		found = append(found, f)
	}
	return found, nil
}

func (m *Manager) isPepeHome(dir string) bool {
	return sameFile(dir, filepath.Join(m.Places.UserHome, ".pepe")) || sameFile(dir, os.Getenv("PEPE_HOME"))
}
