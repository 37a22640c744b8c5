package install

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// An importCandidate is a skill that another program has installed.
type importCandidate struct {
	name string
	path string // on disk; "" if the skill is only on record
	// source is zero if the skill was written by hand, or if sourceErr says why there is none.
	source    source.Spec
	sourceErr error
	// hash is what the other program recorded of the source's folder: git's ID for it, or a computedHash.
	hash string
	// untouched reports whether files are what the other program installed. It may be nil.
	untouched func(*tree.Tree) bool
}

// findCandidates reads the lock file or the Pepe folder at a path, or for "" looks beside the shelf.
func (m *Manager) findCandidates(ctx context.Context, d *openShelf, from string) ([]importCandidate, error) {
	if from == "" {
		return m.besideShelf(ctx, d)
	}
	info, err := os.Stat(from)
	if err != nil {
		return nil, fault.Invalidf("cannot read %s: %w", from, disk.Cause(err))
	}
	if info.IsDir() {
		return m.inPepeFolder(ctx, from)
	}
	return m.inSkillsLock(d, from)
}

// folders returns the shelf, and then every client's folder of the same scope.
func (m *Manager) folders(d *openShelf) []string {
	dirs := []string{d.Location()}
	for _, c := range m.Clients {
		dir := c.SkillDir(m.Places, d.Root())
		if dir != "" && !slices.Contains(dirs, dir) && disk.Exists(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// besideShelf returns the skills whose header names a source, and then those in other installers' locks.
func (m *Manager) besideShelf(ctx context.Context, d *openShelf) ([]importCandidate, error) {
	var locked []importCandidate
	for _, file := range skillsLocks(d) {
		more, err := m.inSkillsLock(d, file)
		if err != nil {
			return nil, err
		}
		locked = append(locked, more...)
	}

	var marked []importCandidate
	relativeTo := cmp.Or(d.Root(), m.Places.WorkDir)
	for _, dir := range m.folders(d) {
		folder := shelf.NewFolder(dir, shelf.Options{Limits: m.Gate.Limits()})
		listing, err := folder.List(ctx)
		if err != nil {
			return nil, err
		}

		for _, entry := range listing.Entries {
			if !entry.Marked {
				continue
			}
			opened, err := folder.Open(entry)
			if err != nil {
				continue
			}
			provenance := origin.ProvenanceIn(opened.Header())
			c := importCandidate{name: entry.Name, path: folder.Path(entry.Path), hash: provenance.TreeSHA}
			c.source, c.sourceErr = markedSource(provenance, relativeTo)
			marked = append(marked, c)
		}
	}
	return append(marked, locked...), nil
}

// inSkillsLock returns the skills in a lock of the npm program skills.
func (m *Manager) inSkillsLock(d *openShelf, file string) ([]importCandidate, error) {
	entries, err := origin.ReadSkillsLock(file)
	if err != nil {
		return nil, err
	}
	lockDir, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return nil, err
	}

	var found []importCandidate
	dirs := m.folders(d)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		entry := entries[key]
		name := skill.Slug(key)
		if name == "" || cmp.Or(entry.SourceURL, entry.Source) == "" {
			continue
		}

		c := importCandidate{name: name, path: firstExisting(dirs, name)}
		c.source, c.sourceErr = lockedSource(entry, lockDir)
		c.hash = cmp.Or(entry.ComputedHash, entry.SkillFolderHash)
		c.untouched = c.hashMatches
		found = append(found, c)
	}
	return found, nil
}

// firstExisting returns the path of name in the first folder that has it, or "".
func firstExisting(dirs []string, name string) string {
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if disk.Exists(path) {
			return path
		}
	}
	return ""
}

// inPepeFolder returns the skills in Pepe's home or its skills folder. Only Pepe's settings tell a
// person's own skills from installed ones, so without the settings, or anywhere but in Pepe's own
// home, all skills count as installed.
func (m *Manager) inPepeFolder(ctx context.Context, dir string) ([]importCandidate, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	below := filepath.Join(dir, "skills")
	if disk.Exists(below) {
		dir = below
	}

	folder := shelf.NewFolder(dir, shelf.Options{Limits: m.Gate.Limits()})
	listing, err := folder.List(ctx)
	if err != nil {
		return nil, err
	}

	home := filepath.Dir(dir)
	records, settingsErr := readPepeRecords(home)
	allInstalled := settingsErr != nil || !m.isPepeHome(home)

	var found []importCandidate
	for _, entry := range listing.Entries {
		c := importCandidate{name: entry.Name, path: folder.Path(entry.Path)}
		if record, ok := records[layout.Stem(entry.Path, entry.Loose())]; ok {
			c.source, c.sourceErr = pepeSource(record.Source, c.path, m.Fetcher.Hub)
			c.untouched = record.matches
		} else if allInstalled {
			c.source = source.Spec{Kind: source.Path, Location: c.path}
			c.untouched = func(*tree.Tree) bool { return true }
		}
		found = append(found, c)
	}
	return found, nil
}

// A pepeRecord is what Pepe's settings hold about a skill that Pepe installed.
type pepeRecord struct {
	Source string
	Hash   string
}

// matches reports whether files are what Pepe installed. Pepe's hash covers only the document.
func (r pepeRecord) matches(t *tree.Tree) bool {
	return len(t.Files) == 1 && skill.Digest(sha256.Sum256(t.Files[0].Content)).String() == r.Hash
}

// readPepeRecords returns Pepe's installed skills by name. With an error, it returns those it could decode.
func readPepeRecords(home string) (map[string]pepeRecord, error) {
	const maxSettingsBytes = 64 << 20
	data, err := disk.ReadFile(filepath.Join(home, "config.json"), maxSettingsBytes)
	if err != nil {
		return nil, err
	}

	var settings struct {
		Skills struct{ Installed map[string]pepeRecord }
	}
	decoded, _ := text.Decode(data)
	err = json.Unmarshal([]byte(decoded), &settings)
	return settings.Skills.Installed, err
}

func (m *Manager) isPepeHome(dir string) bool {
	return sameFile(dir, filepath.Join(m.Places.UserHome, ".pepe")) || sameFile(dir, os.Getenv("PEPE_HOME"))
}
