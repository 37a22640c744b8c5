package cli

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/skill"
)

const (
	mergeStateFile    = "merge.json"
	mergeStateVersion = 1
)

var errNoMerge = errors.New("no merge is under way; 'knack merge NAME' starts one")

// A mergeFolder holds a merge by hand. It lies in knack's home on this machine, where no agent looks for
// skills, so that conflict markers never reach one.
type mergeFolder string

// A pendingMerge is what a mergeFolder knows of its merge.
type pendingMerge struct {
	Version     int    `json:"version"`
	Name        string `json:"name"`
	Fingerprint string `json:"fingerprint"`
	To          string `json:"to,omitempty"`
	api.Placement
	Files []mergeFile `json:"files"`
}

// A mergeFile says where the versions of one conflicting file lie. A side that lacks the file has no path.
type mergeFile struct {
	Path   string `json:"path"` // in the skill
	Kind   string `json:"kind"`
	Merged string `json:"merged"`
	Ours   string `json:"ours,omitempty"`
	Theirs string `json:"theirs,omitempty"`
	Base   string `json:"base,omitempty"`
}

// mergeFolderFor returns the folder for one agent's skill, on a gateway or on this machine.
func mergeFolderFor(server, agent, name string) (mergeFolder, error) {
	home, _ := app.UserHomes()
	if home == "" {
		return "", errors.New("there is no home folder to merge in; set HOME or KNACK_HOME")
	}
	owner := sha256.Sum256([]byte(server + "\n" + agent))
	return mergeFolder(filepath.Join(home, "merges", fmt.Sprintf("%s-%x", skill.Slug(name), owner[:4]))), nil
}

func (f mergeFolder) remove() error { return os.RemoveAll(string(f)) }

func (f mergeFolder) read() (pendingMerge, error) {
	var merge pendingMerge
	path := filepath.Join(string(f), mergeStateFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return merge, errNoMerge
	}
	if err != nil {
		return merge, err
	}

	if json.Unmarshal(data, &merge) != nil || merge.Version != mergeStateVersion {
		return merge, fmt.Errorf("%s is damaged, or from a newer knack; to start again, use --abort", path)
	}
	return merge, nil
}

// write lays out a merge. The state is written last, so a merge that was cut off has not begun.
func (f mergeFolder) write(conflicts api.Conflicts, where api.Placement, to string) (pendingMerge, error) {
	merge := pendingMerge{
		Version:     mergeStateVersion,
		Name:        conflicts.Update.Name,
		Fingerprint: conflicts.Update.Fingerprint,
		To:          to,
		Placement:   where,
	}
	for _, conflict := range conflicts.Files {
		file, err := f.writeConflict(conflict)
		if err != nil {
			return merge, err
		}
		merge.Files = append(merge.Files, file)
	}

	data, err := json.MarshalIndent(merge, "", "  ")
	if err != nil {
		return merge, err
	}
	return merge, os.WriteFile(filepath.Join(string(f), mergeStateFile), data, 0o600)
}

func (f mergeFolder) writeConflict(c api.FileConflict) (mergeFile, error) {
	name, err := filepath.Localize(c.Path)
	if err != nil {
		return mergeFile{}, fmt.Errorf("the path %q cannot be written here; use 'knack update' with a side", c.Path)
	}

	var failures []error
	put := func(side string, content *api.FileContent) string {
		if content == nil {
			return ""
		}
		path := filepath.Join(string(f), side, name)
		failures = append(failures, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content.Bytes(), 0o600))
		return path
	}

	// Like git, a conflict that has no lines to mark starts from our version, or from the one that is left.
	file := mergeFile{
		Path:   c.Path,
		Kind:   describeConflict(c),
		Merged: put("merged", cmp.Or(c.Merged, c.Ours, c.Theirs)),
		Ours:   put("mine", c.Ours),
		Theirs: put("theirs", c.Theirs),
		Base:   put("base", c.Base),
	}
	return file, errors.Join(failures...)
}

func describeConflict(c api.FileConflict) string {
	switch {
	case c.Ours == nil:
		return "deleted by you, and changed by them; the file to merge in is theirs"
	case c.Theirs == nil:
		return "changed by you, and deleted by them; the file to merge in is yours"
	case c.Merged == nil:
		return "changed by both, and not text; the file to merge in is yours"
	}
	return "changed by both"
}

// resolutions reads what the person has made of each file.
func (f mergeFolder) resolutions(merge pendingMerge) ([]api.Resolution, error) {
	// Without this check, a folder that was cleared by mistake would delete every conflicting file.
	if _, err := os.Stat(filepath.Join(string(f), "merged")); err != nil {
		return nil, fmt.Errorf("%w; to start again, use --abort", err)
	}

	var all []api.Resolution
	for _, file := range merge.Files {
		content, err := os.ReadFile(filepath.Join(string(f), "merged", filepath.FromSlash(file.Path)))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			all = append(all, api.Resolution{Path: file.Path, Take: tree.TakeNothing})
		case err != nil:
			return nil, err
		default:
			merged := api.ContentOf(content)
			all = append(all, api.Resolution{Path: file.Path, Take: tree.TakeContent, FileContent: merged})
		}
	}
	return all, nil
}
