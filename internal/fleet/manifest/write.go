package manifest

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

const skillsFolder = "skills"

// Files returns a declaration as a fleet.yaml, and a folder for each skill.
func Files(d fleet.Declaration, limits skill.Limits) (*tree.Tree, error) {
	if err := d.Check(); err != nil { // an ID becomes a path
		return nil, err
	}

	var all []tree.File
	var doc writer
	doc.line(0, "version: "+version)
	doc.line(0, "\nskills:")
	for _, declared := range d.Skills {
		files, _, err := fleet.ReadArchive(declared.Archive, limits)
		if err == nil {
			err = doc.skill(declared, files, limits)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", declared.ID, err)
		}
		for _, f := range files.Files {
			all = append(all, tree.Plain(path.Join(skillsFolder, declared.ID, f.Path), f.Content, f.Executable()))
		}
	}
	doc.groups(d.Groups)
	doc.assignments(d.Assignments)
	return tree.New(append(all, tree.Plain(FileName, []byte(doc.String()), false)))
}

// Settings returns a fleet.yaml that has only a declaration's groups and assignments.
func Settings(d fleet.Declaration) string {
	var doc writer
	doc.line(0, "version: "+version)
	doc.groups(d.Groups)
	doc.assignments(d.Assignments)
	return doc.String()
}

// Write puts what [Files] returned into a folder. It replaces nothing, and a failure leaves no part of an export.
func Write(files *tree.Tree, dir string) error {
	names := []string{skillsFolder, FileName}
	for _, name := range names {
		if taken := filepath.Join(dir, name); disk.Exists(taken) {
			return fault.Conflictf("%s exists, and was left alone; export to another folder, or remove %s and %s first",
				taken, FileName, skillsFolder)
		}
	}

	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(dir, ".knack-export-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)

	staged := filepath.Join(staging, "fleet")
	if err := files.Write(staged); err != nil {
		return err
	}
	for _, name := range names {
		err := os.Rename(filepath.Join(staged, name), filepath.Join(dir, name))
		if err != nil && !errors.Is(err, os.ErrNotExist) { // there may be no skills
			return err
		}
	}
	return nil
}

// A writer spells a fleet.yaml, with one fact to a line and sorted keys, so that two exports diff well.
type writer struct{ strings.Builder }

func (w *writer) line(depth int, content string) {
	w.WriteString(strings.Repeat("  ", depth) + content + "\n")
}

func (w *writer) key(depth int, name string) { w.line(depth, yamldoc.Scalar(name)+":") }

// skill writes only what the skill's header does not say.
func (w *writer) skill(declared fleet.DeclaredSkill, files *tree.Tree, limits skill.Limits) error {
	name, description, err := fleet.HeaderFields(files, limits)
	if err != nil {
		return err
	}
	field := func(key, value, implied string) {
		if value != implied {
			w.line(2, key+": "+yamldoc.Scalar(value))
		}
	}

	w.key(1, declared.ID)
	field("path", path.Join(skillsFolder, declared.ID), "")
	field("name", declared.Name, name)
	field("description", declared.Description, description)
	field("metadata", string(declared.Metadata), "")
	field("trust", string(declared.Trust), "")
	field("links", keepLinks, "") // a path in it may happen to lead to a file around the export
	return nil
}

func (w *writer) groups(groups map[string][]string) {
	w.line(0, "\ngroups:")
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		w.key(1, group)
		for _, agent := range groups[group] {
			w.line(2, "- "+yamldoc.Scalar(agent))
		}
	}
}

func (w *writer) assignments(all map[string]fleet.DeclaredAssignments) {
	w.line(0, "\nassignments:")
	for _, id := range slices.Sorted(maps.Keys(all)) {
		declared := all[id]
		w.key(1, id)
		if declared.All != nil {
			w.line(2, "all: "+string(store.ChoiceOf(*declared.All)))
		}
		w.switches("groups", declared.Groups)
		w.switches("agents", declared.Agents)
		w.switches("owners", declared.Owners)
	}
}

func (w *writer) switches(key string, byName map[string]bool) {
	if len(byName) == 0 {
		return
	}
	w.key(2, key)
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		w.line(3, yamldoc.Scalar(name)+": "+string(store.ChoiceOf(byName[name])))
	}
}
