package origin

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// The lock files of the npm program skills, in a project and in a home.
const (
	SkillsLock       = "skills-lock.json"
	SkillsGlobalLock = ".skill-lock.json"
)

// A SkillsEntry is one skill in a lock file of the npm program skills.
type SkillsEntry struct {
	Source          string
	SourceURL       string
	SourceType      string
	Ref             string
	PinnedRef       string // gh skill writes the same file, and its ref here
	SkillPath       string
	SourceBaseURL   string // the site, for a well-known source in a home
	ComputedHash    string
	SkillFolderHash string
}

// ReadSkillsLock reads a lock file of the npm program skills, and returns its entries by name.
func ReadSkillsLock(path string) (map[string]SkillsEntry, error) {
	data, err := disk.ReadFile(path, maxLockBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, disk.Cause(err))
	}

	src, _ := text.Decode(data) // what cannot be decoded fails as JSON
	var file struct{ Skills map[string]SkillsEntry }
	if err := json.Unmarshal([]byte(src), &file); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return file.Skills, nil
}

// A Provenance is what gh skill writes into a header's metadata.
type Provenance struct {
	Repo      string `json:"github-repo"`
	Ref       string `json:"github-ref"`
	Path      string `json:"github-path"`
	Pinned    string `json:"github-pinned"`
	TreeSHA   string `json:"github-tree-sha"`
	LocalPath string `json:"local-path"`
}

// ProvenanceIn returns what gh skill has written into a header, which is given as JSON.
func ProvenanceIn(header json.RawMessage) Provenance {
	var fields struct{ Metadata Provenance }
	_ = json.Unmarshal(header, &fields) // what has another shape stays empty
	return fields.Metadata
}

// IsMarked reports whether a skill's header says that an installer put it there.
func IsMarked(s *skill.Skill) bool {
	document, _ := s.ReadFile("SKILL.md") // it is in memory

	// Searching the bytes spares most skills the decoding of their header. A zero byte may mean UTF-16,
	// in which the search would miss the keys.
	mayBeMarked := bytes.Contains(document, []byte("github-repo")) ||
		bytes.Contains(document, []byte("local-path")) ||
		bytes.IndexByte(document, 0) >= 0
	if !mayBeMarked {
		return false
	}

	p := ProvenanceIn(s.Header())
	return p.Repo != "" || p.LocalPath != ""
}
