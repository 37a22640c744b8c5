package teamreview

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/knack/knack/internal/storage/disk"
)

// trustDir is the folder in knack's home with a file for each trusted project.
const trustDir = "trusted-projects"

// markName is a file of random text in .git, which no commit can bring. It tells the clone that a person trusted
// from whatever is cloned to the same path later.
const markName = "knack-clone"

// A Project is a project's root as one installation sees it. Without a home or a root, it is never trusted.
type Project struct {
	Home string // knack's home
	Root string
}

type trustFile struct {
	Version int    `json:"version"`
	Root    string `json:"root"`
	Clone   string `json:"clone"`
}

func (p Project) trustPath() string {
	sum := sha256.Sum256([]byte(disk.RealPath(p.Root)))
	return filepath.Join(p.Home, trustDir, hex.EncodeToString(sum[:16])+".json")
}

func (p Project) gitPath() string  { return filepath.Join(p.Root, ".git") }
func (p Project) markPath() string { return filepath.Join(p.gitPath(), markName) }

// clone returns what tells this checkout from another at the same path, or "" if it has lost its mark.
// In a worktree .git is a file, which names the repository.
func (p Project) clone() string {
	if !disk.Exists(p.gitPath()) {
		return "no repository"
	}
	file := p.gitPath()
	if disk.IsDir(file) {
		file = p.markPath()
	}
	content, _ := disk.ReadFile(file, maxBytes) // what cannot be read is not trusted
	return string(content)
}

// IsTrusted reports whether the person has said that the project's reviews count.
func (p Project) IsTrusted() bool {
	if p.Home == "" || p.Root == "" {
		return false
	}
	data, err := disk.ReadFile(p.trustPath(), maxBytes)
	if err != nil {
		return false
	}

	var stored trustFile
	err = json.Unmarshal(data, &stored)
	return err == nil && stored.Version == version && stored.Clone != "" && stored.Clone == p.clone()
}

// Trust makes the project's reviews count, also those that later commits bring.
func (p Project) Trust() error {
	// The mark is always new, since an archive of a repository can come with one that its author chose.
	if disk.IsDir(p.gitPath()) {
		_ = os.Remove(p.markPath()) // so that no link is followed; writing tells of a failure
		err := disk.WriteDurably(p.markPath(), p.gitPath(), []byte(rand.Text()+"\n"), 0o644)
		if err != nil {
			return err
		}
	}

	stored := trustFile{Version: version, Root: disk.RealPath(p.Root), Clone: p.clone()}
	data, err := json.MarshalIndent(stored, "", "  ")
	if err != nil {
		return err
	}
	return disk.WriteDurably(p.trustPath(), filepath.Dir(p.trustPath()), append(data, '\n'), 0o600)
}

// Distrust undoes [Project.Trust].
func (p Project) Distrust() error {
	err := os.Remove(p.trustPath())
	if err != nil && !disk.IsAbsent(err) {
		return fmt.Errorf("cannot remove %s: %w", p.trustPath(), disk.Cause(err))
	}
	return nil
}

// Counting returns the project's reviews if it is trusted, and otherwise none.
func (p Project) Counting() []Review {
	if !p.IsTrusted() {
		return nil
	}
	reviews, _ := Read(p.Root) // 'knack verify' tells of damaged files
	return reviews
}

// Dependencies returns the files on which [Project.Counting] depends now, for a reader that caches its answer.
func (p Project) Dependencies() []string {
	if p.Home == "" || p.Root == "" {
		return nil
	}
	trust := p.trustPath()
	if !disk.Exists(trust) {
		return []string{trust}
	}
	return append(Files(p.Root), trust, p.markPath(), filepath.Join(p.Root, Dir))
}
