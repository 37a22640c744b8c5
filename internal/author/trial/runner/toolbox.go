package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/knack/knack/internal/model"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// maxResultBytes is how much of a file the model is given.
const maxResultBytes = 256 << 10

var (
	loadSkill = model.Tool{
		Name:        "load_skill",
		Description: "Load a skill's instructions by its name, or with file one of the skill's other files.",
		Schema: json.RawMessage(`{"type": "object", "required": ["name"],
			"properties": {"name": {"type": "string"}, "file": {"type": "string"}}}`),
	}
	listFiles = model.Tool{
		Name:        "list_files",
		Description: "List the files in the working folder.",
		Schema:      json.RawMessage(`{"type": "object", "properties": {}}`),
	}
	readFile = model.Tool{
		Name:        "read_file",
		Description: "Read a text file, by its path from the working folder.",
		Schema: json.RawMessage(`{"type": "object", "required": ["path"],
			"properties": {"path": {"type": "string"}}}`),
	}
	writeFile = model.Tool{
		Name:        "write_file",
		Description: "Write a whole text file, by its path from the working folder.",
		Schema: json.RawMessage(`{"type": "object", "required": ["path", "content"],
			"properties": {"path": {"type": "string"}, "content": {"type": "string"}}}`),
	}
)

// A toolbox holds the tools of knack's loop for one job. None of them runs a program.
type toolbox struct {
	root      *os.Root // the working folder
	skills    map[string]*skill.Skill
	recording *recording
}

func (t *toolbox) offered() []model.Tool {
	if len(t.skills) == 0 {
		return []model.Tool{listFiles, readFile, writeFile}
	}
	return []model.Tool{loadSkill, listFiles, readFile, writeFile}
}

// call runs a tool, and records the call.
func (t *toolbox) call(_ context.Context, tool string, arguments json.RawMessage) (string, error) {
	const id = "" // calls come one at a time

	var input object
	decode(arguments, &input)
	var loads []string
	if tool == loadSkill.Name {
		loads = t.recording.named(input.text("name"))
	}
	t.recording.call(id, tool, arguments, loads)

	var result string
	var err error
	switch {
	case len(loads) > 0:
		result, err = load(t.skills[loads[0]], input.text("file"))
	case tool == loadSkill.Name:
		err = fmt.Errorf("there is no skill %q", input.text("name"))
	case tool == listFiles.Name:
		result, err = t.list()
	case tool == readFile.Name:
		result, err = t.read(input.text("path"))
	case tool == writeFile.Name:
		result = "Written."
		err = t.write(input.text("path"), input.text("content"))
	default:
		err = fmt.Errorf("there is no tool %q", tool)
	}
	t.recording.result(id, err == nil)
	return result, err
}

func load(s *skill.Skill, file string) (string, error) {
	if file != "" {
		data, err := s.ReadFile(file)
		if err != nil {
			return "", err
		}
		return asText(data)
	}

	files, err := s.Files()
	if err != nil {
		return "", err
	}
	var others []string
	for _, f := range files {
		if f.Path != "SKILL.md" {
			others = append(others, f.Path)
		}
	}
	if len(others) == 0 {
		return s.Body, nil
	}
	return s.Body + "\n\nThe skill's other files, which load_skill reads: " + text.ShortList(others, 200), nil
}

func (t *toolbox) list() (string, error) {
	var paths []string
	err := fs.WalkDir(t.root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	})
	return strings.Join(paths, "\n"), err
}

func (t *toolbox) read(path string) (string, error) {
	file, err := t.root.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()

	data, err := io.ReadAll(io.LimitReader(file, maxResultBytes+1))
	if err != nil {
		return "", err
	}
	return asText(data)
}

func (t *toolbox) write(path, content string) error {
	if err := t.root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return t.root.WriteFile(path, []byte(content), 0o644)
}

func asText(data []byte) (string, error) {
	if len(data) <= maxResultBytes {
		return text.Read(data)
	}
	start, err := text.Read(data[:maxResultBytes])
	return start + "\n[The rest is left out.]", err
}
