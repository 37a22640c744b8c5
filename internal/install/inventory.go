package install

import (
	"cmp"
	"encoding/json"
	"path/filepath"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/install/sbom"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
)

// Inventory describes the skills that verify has reported on. In a project it has only the project's, so that it
// is the same on every machine.
func (ms *Managers) Inventory(m *Manager, verified []*Outcome) sbom.Inventory {
	inventory := sbom.Inventory{Subject: m.Agent, Skills: []sbom.ListedSkill{}}
	stock := stocktaker{Manager: m, locks: map[string]origin.Lock{}}
	if m.firstShelf().Scope == Project {
		stock.root = ms.Folders.Root()
		inventory.Subject = filepath.Base(stock.root)
	}

	for _, o := range verified {
		isInScope := stock.root == "" || filepath.IsLocal(stock.relative(o.Path))
		if o.Path == "" || !isInScope || o.Status == Removed {
			continue
		}
		// A report also has a line for each lock or policy that cannot be read. Those have no digest.
		if item := stock.describe(o); item.Digest != "" {
			inventory.Skills = append(inventory.Skills, item)
		}
	}
	return inventory
}

// A stocktaker describes skills for an inventory.
type stocktaker struct {
	*Manager
	root  string                 // of the project, or ""
	locks map[string]origin.Lock // by path
}

// relative returns a path from the project's root. Outside a project, a skill's folder and name are enough.
func (s stocktaker) relative(path string) string {
	base := cmp.Or(s.root, filepath.Dir(filepath.Dir(filepath.Dir(path))))
	relative, err := filepath.Rel(base, path)
	if err != nil {
		return path
	}
	return filepath.ToSlash(relative)
}

// describe takes what can be read. Whatever cannot has failed verify already.
func (s stocktaker) describe(o *Outcome) sbom.ListedSkill {
	item := sbom.ListedSkill{Name: o.Name, Path: s.relative(o.Path), Status: string(o.Status)}
	if o.Scan != nil {
		item.Verdict = string(o.Scan.Verdict)
	}

	ref := s.Gate.Shelf(filepath.Dir(o.Path))
	state, _ := s.Gate.Reader(ref).Read(filepath.Base(o.Path), o.Name, s.lockAt(ref.LockFile()))
	if record := state.Known(); record != nil && record.HasSource() {
		item.Digest = record.Digest
		item.Needs = record.Needs
		item.Origin = s.originOf(record, ref.LockFile(), o.Name)
	}

	files := state.Tree
	if target := disk.RealPath(o.Path); ref.IsFolder() && target != o.Path {
		files, _, _ = tree.Read(target, s.Gate.Limits())
	}
	if files == nil || o.Status == Failed && item.Origin == nil {
		return item
	}
	item.Digest = s.TeamFiles(o.Path, files).Digest().String()

	if opened, err := files.Open(o.Name, s.Gate.Limits()); err == nil {
		var header struct{ License string }
		_ = json.Unmarshal(opened.Header(), &header) // a skill without a header, or with a list there, names no licence
		item.Description = opened.Description
		item.License = header.License
	}
	return item
}

func (s stocktaker) lockAt(path string) origin.Lock {
	if _, isRead := s.locks[path]; !isRead && path != "" {
		s.locks[path], _ = origin.ReadLock(path)
	}
	return s.locks[path]
}

func (s stocktaker) originOf(record *origin.Record, lockFile, name string) *sbom.Provenance {
	o := &sbom.Provenance{
		Kind:   source.Kind(record.Kind),
		Source: source.Redact(record.Source),
		Path:   record.Path,
		Commit: record.Commit,
		Tag:    record.Tag,
		Signer: record.Signer,
	}
	if record.IsPatched() && lockFile != "" {
		o.Patch = s.relative(origin.PatchPath(lockFile, name))
	}
	return o
}
