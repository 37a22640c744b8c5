// Package corpus gives tests and benchmarks a library of real skills, from the
// folder that KNACK_CORPUS names. docs/development.md describes that folder.
package corpus

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

// ErrAbsent is returned when KNACK_CORPUS is not set.
var ErrAbsent = errors.New("set KNACK_CORPUS to a folder with library.tar.xz and library.jsonl")

// A Skill is what the corpus records of one of its skills.
type Skill struct {
	Folder      string
	Name        string
	Description *string // nil if its header declares none
}

// Path returns the path of one of the corpus's files.
func Path(name string) (string, error) {
	dir := os.Getenv("KNACK_CORPUS")
	if dir == "" {
		return "", ErrAbsent
	}
	return filepath.Abs(filepath.Join(dir, name))
}

// Lines reads one of the corpus's files of a JSON value on each line.
func Lines[T any](name string) ([]T, error) {
	path, err := Path(name)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	var values []T
	for dec := json.NewDecoder(bytes.NewReader(data)); err == nil && dec.More(); {
		var v T
		err = dec.Decode(&v)
		values = append(values, v)
	}
	return values, err
}

// Unpack extracts the library below dir, and returns its folder and its skills.
func Unpack(dir string) (string, []Skill, error) {
	archive, err := Path("library.tar.xz")
	if err != nil {
		return "", nil, err
	}
	if out, err := exec.Command("tar", "-xJf", archive, "-C", dir, "library").CombinedOutput(); err != nil {
		return "", nil, fmt.Errorf("tar: %w: %s", err, out)
	}
	skills, err := Lines[Skill]("library.jsonl")
	return filepath.Join(dir, "library"), skills, err
}

// Grow writes n skills into dir, evenly drawn from an unpacked library. Past
// its size they are copies under new names. It returns the names.
func Grow(library string, skills []Skill, dir string, n int) ([]string, error) {
	nameLine := regexp.MustCompile(`(?m)^[Nn]ame:.*$`)
	stride := max(1, len(skills)/n)
	names := make([]string, n)
	for i := range names {
		s := skills[i*stride%len(skills)]
		document, err := os.ReadFile(filepath.Join(library, s.Folder, "SKILL.md"))
		if err != nil {
			return nil, err
		}
		names[i] = s.Name
		if i >= len(skills) {
			names[i] = fmt.Sprintf("%s-copy%d", s.Name, i/len(skills))
			if at := nameLine.FindIndex(document); at != nil && bytes.HasPrefix(document, []byte("---")) {
				document = fmt.Appendf(nil, "%sname: %s%s", document[:at[0]], names[i], document[at[1]:])
			}
		}
		folder := filepath.Join(dir, names[i])
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return nil, err
		}
		if err := os.WriteFile(filepath.Join(folder, "SKILL.md"), document, 0o644); err != nil {
			return nil, err
		}
	}
	return names, nil
}
