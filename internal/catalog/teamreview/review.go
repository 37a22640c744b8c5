// Package teamreview stores the reviews that a team keeps in its repository, and which projects' reviews a person
// has chosen to trust. A review in a project raises no trust without that choice, which lies in knack's home.
package teamreview

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// Dir is the folder at a project's root that holds its reviews.
const Dir = "knack-reviews"

const (
	version   = 1
	extension = ".yaml"
	maxBytes  = 64 << 10
)

// A Review says that somebody on the team has accepted one content of a skill. Each has a file of its own, which
// holds neither a person nor a time, so git merges any two branches' reviews, even of the same content.
type Review struct {
	Name   string
	Digest skill.Digest
	File   string
}

type reviewFile struct {
	Version int    `yaml:"version"`
	Name    string `yaml:"name"`
	Digest  string `yaml:"digest"`
}

// Files returns the paths of a project's reviews.
func Files(root string) []string {
	dir := filepath.Join(root, Dir)
	entries, _ := os.ReadDir(dir) // no folder, no reviews

	var files []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), extension) {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}

// Read returns a project's reviews by name, and an error for each file that does not count.
func Read(root string) (reviews []Review, damaged []error) {
	for _, file := range Files(root) {
		review, err := readFile(file)
		if err != nil {
			damaged = append(damaged, fault.Invalidf("the review %s does not count: %s", file, err.Error()))
			continue
		}
		reviews = append(reviews, review)
	}
	slices.SortStableFunc(reviews, func(a, b Review) int { return cmp.Compare(a.Name, b.Name) })
	return reviews, damaged
}

func readFile(file string) (Review, error) {
	data, err := disk.ReadFile(file, maxBytes)
	if err != nil {
		return Review{}, disk.Cause(err)
	}
	decoded, err := text.Decode(data)
	if err != nil {
		return Review{}, err
	}

	var stored reviewFile
	err = yaml.Unmarshal([]byte(decoded), &stored)
	if stored.Version > version {
		return Review{}, errors.New("a newer knack wrote it; upgrade knack")
	}
	digest, digestErr := skill.ParseDigest(stored.Digest)
	isNamed := stored.Name != "" && stored.Name == skill.Slug(stored.Name)
	if err != nil || digestErr != nil || !isNamed || stored.Version != version {
		return Review{}, errors.New("it needs a version, a name and a digest; delete it, and review the skill again")
	}
	return Review{Name: stored.Name, Digest: digest, File: file}, nil
}

// Add records a review in a project, and returns the path of its file.
func Add(root, name string, digest skill.Digest) (string, error) {
	dir, err := writableDir(root)
	if err != nil {
		return "", err
	}
	file := filepath.Join(dir, name+"."+digest.Hex()[:16]+extension)
	if _, err := os.Readlink(file); err == nil {
		return "", linkError(file)
	}

	content, err := yaml.Marshal(reviewFile{Version: version, Name: name, Digest: digest.String()})
	if err != nil {
		return "", err
	}
	return file, disk.WriteDurably(file, dir, content, 0o644)
}

// Remove deletes a project's reviews of every version of a skill.
func Remove(root, name string) error {
	if _, err := writableDir(root); err != nil {
		return err
	}

	reviews, _ := Read(root) // a damaged file counts for nothing anyway
	reviews = slices.DeleteFunc(reviews, func(r Review) bool { return r.Name != name })
	if len(reviews) == 0 {
		return fault.NotFoundf("the project has no review of %.80s", name)
	}
	for _, review := range reviews {
		if err := os.Remove(review.File); err != nil {
			return fmt.Errorf("cannot remove %s: %w", review.File, disk.Cause(err))
		}
	}
	return nil
}

// writableDir refuses a link, with which a repository could have knack write anywhere.
func writableDir(root string) (string, error) {
	dir := filepath.Join(root, Dir)
	if _, err := os.Readlink(dir); err == nil {
		return "", linkError(dir)
	}
	return dir, nil
}

func linkError(path string) error {
	return fault.Invalidf("%s is a link, and knack changes no reviews through one; remove it", path)
}
