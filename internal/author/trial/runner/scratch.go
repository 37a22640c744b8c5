package runner

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

const maxSettingsBytes = 16 << 20

// readSettings returns the text of one of the user's files, or "" if there is none.
func readSettings(path string) (string, error) {
	data, err := disk.ReadFile(path, maxSettingsBytes)
	if disk.IsAbsent(err) {
		return "", nil
	}
	if err != nil {
		return "", fault.Mark(fault.Invalid, err)
	}
	content, err := text.Read(data)
	if err != nil {
		return "", unreadable(path, err)
	}
	return content, nil
}

func unreadable(origin string, cause error) error {
	return fault.Invalidf("cannot read the client's settings in %s: %w; correct them, and try again", origin, cause)
}

// An object is a client's settings in JSON. What is not changed stays as written, because the order of
// permission rules decides which one wins.
type object map[string]json.RawMessage

func readObject(path string) (object, error) {
	content, err := readSettings(path)
	if err != nil {
		return nil, err
	}
	return parseObject(path, content)
}

// parseObject reads JSON that may have comments and trailing commas, or be empty.
func parseObject(origin, content string) (object, error) {
	if strings.TrimSpace(content) == "" {
		return object{}, nil
	}
	standard, err := hujson.Standardize([]byte(content + "\n"))
	if err != nil {
		return nil, unreadable(origin, err)
	}
	var o object
	if err := json.Unmarshal(standard, &o); err != nil {
		return nil, unreadable(origin, err)
	}
	return o.without(), nil
}

// without returns a copy that lacks some keys, and is never nil.
func (o object) without(keys ...string) object {
	kept := object{}
	for key, value := range o {
		if !slices.Contains(keys, key) {
			kept[key] = value
		}
	}
	return kept
}

// section returns a copy of the object at a key, which is empty if something else is there.
func (o object) section(key string) object {
	var inner object
	decode(o[key], &inner)
	return inner.without()
}

// text returns the string at a key, or "".
func (o object) text(key string) string {
	var value string
	decode(o[key], &value)
	return value
}

// setIn sets a key of a section to a value, which is written in JSON.
func (o object) setIn(section, key, value string) {
	inner := o.section(section)
	inner[key] = json.RawMessage(value)
	o[section] = encode(inner)
}

// encode returns the JSON of a value that cannot fail to have one.
func encode[T any](value T) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}

// writePrivate writes a file and its folders for the user alone, since settings may hold keys.
func writePrivate(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}

// link makes some of a folder's entries appear in another. A login is linked and never copied, so that a
// token which the client renews reaches the user's own file.
func link(from, to string, names ...string) error {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	for _, name := range names {
		source := filepath.Join(from, name)
		target := filepath.Join(to, name)
		if !disk.Exists(source) || os.Symlink(source, target) == nil || disk.IsDir(source) {
			continue
		}
		// Windows allows symbolic links only to some users, and has no other kind for a folder.
		if err := os.Link(source, target); err != nil {
			return err
		}
	}
	return nil
}

// mirror makes a folder that looks like another, less some entries. In a mirror of the user's home, version
// managers and cloud logins still work.
func mirror(from, to string, except ...string) error {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(from)
	if err != nil && !disk.IsAbsent(err) {
		return err
	}
	for _, entry := range entries {
		if !slices.Contains(except, entry.Name()) {
			_ = link(from, to, entry.Name()) // the client says so if it misses an entry that cannot be linked
		}
	}
	return nil
}

// folderFrom returns the folder that an environment variable names, or else the usual one.
func folderFrom(variable, usual string) string {
	value := os.Getenv(variable)
	if value == "" {
		return usual
	}
	if absolute, err := filepath.Abs(value); err == nil {
		return absolute
	}
	return value
}

func writeSkills(dir string, skills []Skill) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, s := range skills {
		if !filepath.IsLocal(s.Name) || strings.ContainsAny(s.Name, `/\`) {
			return fault.Invalidf("a skill named %.80q cannot have a folder; rename the skill", s.Name)
		}
		if err := s.Tree.AsFolder().Write(filepath.Join(dir, s.Name)); err != nil {
			return fmt.Errorf("writing the skill %s: %w", s.Name, err)
		}
	}
	return nil
}

// remove deletes a scratch folder, without following the links in it.
func remove(path string) {
	_ = disk.RemoveAll(path) // what stays lies in the system's temporary folder, and is no reason to lose a result
}
