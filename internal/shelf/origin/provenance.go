package origin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// The lock files of the npm program skills, in a project and in a home.
const (
	SkillsLock       = "skills-lock.json"
	SkillsGlobalLock = ".skill-lock.json"
)

// A SkillsEntry is one skill in either of those.
type SkillsEntry struct {
	Source, SourceURL, SourceType, Ref, SkillPath string
	SourceBaseURL                                 string // the site, for a well-known source in a home
	ComputedHash, SkillFolderHash                 string
}

// ReadSkillsLock reads one of them.
func ReadSkillsLock(path string) (map[string]SkillsEntry, error) {
	data, err := disk.ReadFile(path, 64<<20)
	var file struct{ Skills map[string]SkillsEntry }
	if err == nil {
		src, _ := text.Decode(data)
		err = json.Unmarshal([]byte(src), &file)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, disk.Cause(err))
	}
	return file.Skills, nil
}

// ProvenanceFiles returns the files and folders that may name a shelf's skills as
// installed. Clients' folders such as .claude/skills hold links to, and copies
// of, the skills in .agents/skills beside them, so they share its witnesses.
func ProvenanceFiles(shelf string) []string {
	witnesses := []string{ReceiptDir(shelf), ReceiptDir(filepath.Join(shelf, ArchiveDir))} // a skill may be dragged back
	if filepath.Base(shelf) != "skills" {
		return witnesses
	}
	top := filepath.Dir(shelf)
	if strings.HasPrefix(filepath.Base(top), ".") {
		top = filepath.Dir(top)
	}
	witnesses = append(witnesses, ReceiptDir(filepath.Join(top, ".agents", "skills")),
		filepath.Join(top, LockName), filepath.Join(top, SkillsLock), filepath.Join(top, ".agents", SkillsGlobalLock))
	if state := os.Getenv("XDG_STATE_HOME"); state != "" {
		if home, _ := os.UserHomeDir(); home == top {
			witnesses = append(witnesses, filepath.Join(state, "skills", SkillsGlobalLock))
		}
	}
	return witnesses
}

// ThirdPartyNames are the names that some witnesses give.
type ThirdPartyNames struct {
	names     map[string]bool
	byWitness map[string][]string
	all       bool // a witness cannot be read, and may have named any
}

// Has reports whether a name may be that of an installed skill.
func (s ThirdPartyNames) Has(name string) bool { return s.all || s.names[name] }

// None reports whether no name is.
func (s ThirdPartyNames) None() bool { return !s.all && len(s.names) == 0 }

// PlacedIn keeps the names that are sure to mean the skills in a shelf. It drops those that may be of
// namesakes: the archive's, and those that knack has installed in the folder beside a client's.
func (s ThirdPartyNames) PlacedIn(shelf string) ThirdPartyNames {
	placed := ThirdPartyNames{names: map[string]bool{}}
	for witness, names := range s.byWitness {
		isOwn := witness == ReceiptDir(shelf)
		switch filepath.Base(witness) {
		case SkillsLock, SkillsGlobalLock:
			isOwn = true
		case LockName:
			isOwn = shelf == filepath.Join(filepath.Dir(witness), ".agents", "skills")
		}
		if !isOwn {
			continue
		}
		for _, name := range names {
			placed.names[name] = true
		}
	}
	return placed
}

// ReadThirdPartyNames asks each witness.
func ReadThirdPartyNames(witnesses []string) ThirdPartyNames {
	s := ThirdPartyNames{names: map[string]bool{}, byWitness: map[string][]string{}}
	for _, path := range witnesses {
		_, asked := s.byWitness[path]
		if asked {
			continue
		}

		names, err := ReadProvenanceFile(path)
		if err != nil {
			s.all = true
		}
		slices.Sort(names) // so that two readings of the same files are equal
		s.byWitness[path] = names
		for _, name := range names {
			s.names[name] = true
		}
	}
	return s
}

// ReadProvenanceFile returns the names that one gives. One that is absent gives none.
func ReadProvenanceFile(path string) (names []string, err error) {
	switch filepath.Base(path) {
	case LockName:
		var lock Lock
		lock, err = ReadLock(path)
		names = slices.Collect(maps.Keys(lock))
	case SkillsLock, SkillsGlobalLock:
		var entries map[string]SkillsEntry
		entries, err = ReadSkillsLock(path)
		for name := range entries {
			names = append(names, skill.Slug(name))
		}
	default:
		var files []os.DirEntry
		files, err = os.ReadDir(path)
		for _, f := range files {
			names = append(names, strings.TrimSuffix(f.Name(), ".json"))
		}
	}
	if disk.IsAbsent(err) {
		err = nil
	}
	return names, err
}

// A Provenance is what gh skill writes into a header's metadata.
type Provenance struct {
	Repo      string `json:"github-repo"`
	Ref       string `json:"github-ref"`
	Path      string `json:"github-path"`
	LocalPath string `json:"local-path"`
}

// ProvenanceIn reads a header, given as JSON.
func ProvenanceIn(header json.RawMessage) Provenance {
	var fields struct{ Metadata Provenance }
	_ = json.Unmarshal(header, &fields) // what has another shape stays empty
	return fields.Metadata
}

// IsMarked reports whether a skill's header says that an installer put it there.
func IsMarked(s *skill.Skill) bool {
	document, _ := s.ReadFile("SKILL.md") // it is in memory
	if !bytes.Contains(document, []byte("github-repo")) && !bytes.Contains(document, []byte("local-path")) && bytes.IndexByte(document, 0) < 0 {
		return false
	}
	p := ProvenanceIn(s.Header())
	return p.Repo != "" || p.LocalPath != ""
}
