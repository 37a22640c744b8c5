package client

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

//go:embed folders.txt
var builtInFolders string

const (
	// foldersFile, in knack's home, adds rows to the built-in table or replaces them.
	foldersFile    = "clients.txt"
	maxFoldersSize = 1 << 20
)

// Folders say where one client reads skills. Each is a row of folders.txt, which explains the format.
type Folders struct {
	ID string

	project  string // the skills folder within a project
	user     string // the user's skills folder, or "-" for none
	variable variable
	markers  []string // paths whose presence shows that the client is in use
}

// builtInTable must not be modified.
var builtInTable = sync.OnceValue(func() []Folders {
	table, _ := parseFolders(nil, builtInFolders) // a test checks that it parses
	return table
})

// LoadFolders returns the built-in table, with the rows of the clients.txt in knack's home.
func LoadFolders(home string) ([]Folders, error) {
	table := slices.Clone(builtInTable())
	path := filepath.Join(home, foldersFile)
	data, err := disk.ReadFile(path, maxFoldersSize)
	if disk.IsAbsent(err) {
		return table, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, disk.Cause(err))
	}

	src, _ := text.Decode(data)
	table, err = parseFolders(table, text.Unix(src))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return table, nil
}

// parseFolders adds the rows of src to a table. A row replaces an earlier row with the same ID.
func parseFolders(table []Folders, src string) ([]Folders, error) {
	for i, line := range strings.Split(src, "\n") {
		fields := strings.Fields(line)
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}

		row, ok := parseRow(fields)
		if !ok {
			return nil, fmt.Errorf(
				"line %d is not an id, a folder in a project, and a folder starting with ~/ or - for none", i+1)
		}
		table = slices.DeleteFunc(table, func(old Folders) bool { return old.ID == row.ID })
		table = append(table, row)
	}
	return table, nil
}

func parseRow(fields []string) (row Folders, ok bool) {
	if len(fields) < 3 {
		return Folders{}, false
	}
	row = Folders{ID: skill.Slug(fields[0]), project: fields[1], user: fields[2]}
	validUser := row.user == "-" || strings.HasPrefix(row.user, "~/") || filepath.IsAbs(row.user)
	if !validUser || !filepath.IsLocal(row.project) {
		return Folders{}, false
	}

	for _, extra := range fields[3:] {
		if spelled, ok := strings.CutPrefix(extra, "$"); ok {
			row.variable = parseVariable(spelled, row.user)
		} else {
			row.markers = append(row.markers, extra)
		}
	}
	if len(row.markers) == 0 {
		row.markers = []string{strings.TrimSuffix(row.user, "/skills")}
	}
	return row, true
}

// parseVariable reads NAME=FOLDER, or a NAME that moves the first folder of the user's skills below the home.
func parseVariable(spelled, userSkills string) variable {
	name, folder, hasFolder := strings.Cut(spelled, "=")
	if !hasFolder {
		first, _, _ := strings.Cut(strings.TrimPrefix(userSkills, "~/"), "/")
		folder = "~/" + first
	}
	return variable{name: name, folder: folder}
}

// FindFolders returns the row of the client with an ID or alias.
func FindFolders(table []Folders, id string) (Folders, error) {
	slug := skill.Slug(id)
	names := []string{slug}
	if c, err := Find(id); err == nil {
		names = append(names, c.ID)
		names = append(names, c.aliases...)
	}

	var ids []string
	for _, row := range table {
		if slices.Contains(names, row.ID) {
			return row, nil
		}
		ids = append(ids, row.ID)
	}

	suggestion := text.Suggest(text.Nearest(slug, slices.Values(ids), 3))
	return Folders{}, fmt.Errorf("unknown client %.40q%s; %s in knack's home adds one", id, suggestion, foldersFile)
}

// SkillDir returns the client's skills folder in a project, or the user's if project is "". The
// result is "" if the client has no such folder.
func (f Folders) SkillDir(p Places, project string) string {
	if project != "" {
		return filepath.Join(project, filepath.FromSlash(f.project))
	}
	return f.expand(p, "", f.user)
}

// MovedFrom returns the user's folder as it would be without the variable that has moved it, and that
// variable. Both are "" if none has.
func (f Folders) MovedFrom(p Places) (dir, by string) {
	usual := p.expand(f.user, variable{})
	if !strings.HasPrefix(f.user, "~/") || usual == f.SkillDir(p, "") {
		return "", ""
	}
	return usual, f.variable.name
}

// expand returns a path of the table as a full path, or "" if there is none. "~/" is the user's
// home, and "./" is the project.
func (f Folders) expand(p Places, project, path string) string {
	if strings.HasPrefix(path, "~/") {
		return p.expand(path, f.variable)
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
	markers := slices.Clone(f.markers)

	// Many clients share .agents, so that folder is a sign of none of them.
	top, _, _ := strings.Cut(f.project, "/")
	if strings.HasPrefix(top, ".") && top != ".agents" {
		markers = append(markers, "./"+top)
	}

	for _, marker := range markers {
		path := f.expand(p, project, marker)
		if path == "" {
			continue
		}
		if _, err := os.Stat(path); err == nil {
			return true
		}
	}
	return false
}
