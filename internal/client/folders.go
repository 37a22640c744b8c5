package client

import (
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

//go:embed folders.txt
var builtInFolders string

// foldersFile is in knack's home, and adds rows to the table or replaces them.
const foldersFile = "clients.txt"

// Folders are where one client reads skills, as a row of folders.txt describes.
type Folders struct {
	ID                      string
	project, user, variable string
	signs                   []string
}

// LoadFolders returns the table, with the rows of a home's own file.
func LoadFolders(home string) ([]Folders, error) {
	table, _ := parseFolders(nil, builtInFolders) // a test reads it
	path := filepath.Join(home, foldersFile)
	data, err := disk.ReadFile(path, 1<<20)
	if disk.IsAbsent(err) {
		return table, nil
	}
	if src, _ := text.Decode(data); err == nil {
		table, err = parseFolders(table, text.Unix(src))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, disk.Cause(err))
	}
	return table, nil
}

func parseFolders(table []Folders, src string) ([]Folders, error) {
	for n, line := range strings.Split(src, "\n") {
		fields := strings.Fields(line)
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		if len(fields) < 3 || !filepath.IsLocal(fields[1]) || fields[2] != "-" && !strings.HasPrefix(fields[2], "~/") && !filepath.IsAbs(fields[2]) {
			return nil, fmt.Errorf("line %d is not an id, a folder in a project, and a folder starting with ~/ or - for none", n+1)
		}
		row := Folders{ID: skill.Slug(fields[0]), project: fields[1], user: fields[2]}
		for _, extra := range fields[3:] {
			if variable, ok := strings.CutPrefix(extra, "$"); ok {
				row.variable = variable
			} else {
				row.signs = append(row.signs, extra)
			}
		}
		if row.signs == nil {
			row.signs = []string{strings.TrimSuffix(row.user, "/skills")}
		}
		table = append(slices.DeleteFunc(table, func(old Folders) bool { return old.ID == row.ID }), row)
	}
	return table, nil
}

// FindFolders returns a client's row by its id, or by another name for it.
func FindFolders(table []Folders, id string) (Folders, error) {
	ids, names := make([]string, len(table)), []string{skill.Slug(id)}
	if c, err := Find(id); err == nil {
		names = append(append(names, c.ID), c.aliases...)
	}
	for i, row := range table {
		if ids[i] = row.ID; slices.Contains(names, row.ID) {
			return row, nil
		}
	}
	return Folders{}, fmt.Errorf("unknown client %.40q%s; %s in knack's home adds one", id, text.Suggest(text.Nearest(names[0], slices.Values(ids), 3)), foldersFile)
}

// SkillDir returns the client's folder in a project, or for "" the user's. It may have none.
func (f Folders) SkillDir(p Places, project string) string {
	if project != "" {
		return filepath.Join(project, filepath.FromSlash(f.project))
	}
	return f.expand(p, "", f.user)
}

// expand lets the variable stand for the first folder below the home.
func (f Folders) expand(p Places, project, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		first, below, _ := strings.Cut(rest, "/")
		return p.home(f.variable, first, filepath.FromSlash(below))
	}
	if rest, ok := strings.CutPrefix(path, "./"); ok && project != "" {
		return filepath.Join(project, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return ""
}

// Detected reports whether the client is on this machine, or has a folder of its own in the project.
func (f Folders) Detected(p Places, project string) bool {
	signs := f.signs
	if top, _, _ := strings.Cut(f.project, "/"); strings.HasPrefix(top, ".") && top != ".agents" {
		signs = append(slices.Clip(signs), "./"+top)
	}
	return slices.ContainsFunc(signs, func(sign string) bool {
		_, err := os.Stat(cmp.Or(f.expand(p, project, sign), "\x00"))
		return err == nil
	})
}
