package origin

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/skill"
)

// ProvenanceFiles returns the files and folders that may name a shelf's skills as installed. Clients'
// folders such as .claude/skills hold links to, and copies of, the skills in .agents/skills beside them,
// so they share that folder's provenance files.
func ProvenanceFiles(shelf string) []string {
	// The archive's receipts count too, since a person may drag a skill back from there.
	files := []string{ReceiptDir(shelf), ReceiptDir(filepath.Join(shelf, ArchiveDir))}
	if filepath.Base(shelf) != "skills" {
		return files
	}

	top := filepath.Dir(shelf)
	if strings.HasPrefix(filepath.Base(top), ".") {
		top = filepath.Dir(top)
	}
	files = append(files,
		ReceiptDir(filepath.Join(top, ".agents", "skills")),
		filepath.Join(top, LockName),
		filepath.Join(top, SkillsLock),
		filepath.Join(top, ".agents", SkillsGlobalLock),
	)

	stateHome := os.Getenv("XDG_STATE_HOME")
	home, _ := os.UserHomeDir() // without a home, top is not the home
	if stateHome != "" && home == top {
		files = append(files, filepath.Join(stateHome, "skills", SkillsGlobalLock))
	}
	return files
}

// ThirdPartyNames are the names that some provenance files give as installed.
type ThirdPartyNames struct {
	names  map[string]bool
	byFile map[string][]string
	all    bool // a file cannot be read, and may have given any name
}

// Has reports whether a name may be that of an installed skill.
func (s ThirdPartyNames) Has(name string) bool { return s.all || s.names[name] }

// None reports whether no name can be that of an installed skill.
func (s ThirdPartyNames) None() bool { return !s.all && len(s.names) == 0 }

// PlacedIn keeps the names that are sure to mean the skills in a shelf. It drops those that may be of
// namesakes: the archive's, and those that knack has installed in the folder beside a client's.
func (s ThirdPartyNames) PlacedIn(shelf string) ThirdPartyNames {
	placed := ThirdPartyNames{names: map[string]bool{}}
	for file, names := range s.byFile {
		if !describesShelf(file, shelf) {
			continue
		}
		for _, name := range names {
			placed.names[name] = true
		}
	}
	return placed
}

// describesShelf reports whether the names in one of a shelf's provenance files mean that shelf's own skills.
func describesShelf(file, shelf string) bool {
	switch filepath.Base(file) {
	case SkillsLock, SkillsGlobalLock:
		return true
	case LockName:
		return shelf == filepath.Join(filepath.Dir(file), ".agents", "skills")
	default:
		return file == ReceiptDir(shelf)
	}
}

// ReadThirdPartyNames reads some provenance files, and returns all the names that they give.
func ReadThirdPartyNames(files []string) ThirdPartyNames {
	s := ThirdPartyNames{names: map[string]bool{}, byFile: map[string][]string{}}
	for _, path := range files {
		if _, seen := s.byFile[path]; seen {
			continue
		}

		names, err := ReadProvenanceFile(path)
		if err != nil {
			s.all = true
		}
		slices.Sort(names) // so that two readings of the same files are equal
		s.byFile[path] = names
		for _, name := range names {
			s.names[name] = true
		}
	}
	return s
}

// ReadProvenanceFile returns the names that a lock file or a folder of receipts gives, and none if it is absent.
func ReadProvenanceFile(path string) ([]string, error) {
	read := namesInReceiptDir
	switch filepath.Base(path) {
	case LockName:
		read = namesInLock
	case SkillsLock, SkillsGlobalLock:
		read = namesInSkillsLock
	}

	names, err := read(path)
	if disk.IsAbsent(err) {
		return nil, nil
	}
	return names, err
}

func namesInLock(path string) ([]string, error) {
	lock, err := ReadLock(path)
	if err != nil {
		return nil, err
	}
	return slices.Collect(maps.Keys(lock)), nil
}

func namesInSkillsLock(path string) ([]string, error) {
	entries, err := ReadSkillsLock(path)
	if err != nil {
		return nil, err
	}

	var names []string
	for name := range entries {
		names = append(names, skill.Slug(name))
	}
	return names, nil
}

func namesInReceiptDir(dir string) ([]string, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}

	var names []string
	for _, f := range files {
		names = append(names, strings.TrimSuffix(f.Name(), ".json"))
	}
	return names, nil
}
