package trial

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/knack/knack/internal/format/header"
	"github.com/knack/knack/internal/format/yamldoc"
)

// A case of Claude Code's plugins is a folder with one or both of these files, and perhaps graders/*.md.
const (
	promptFile = "prompt.md"
	caseFile   = "case.yaml"

	maxHeaderBytes = 64 << 10
)

// A pluginCase is case.yaml. The header of prompt.md has the same fields, with those of Execution at the top.
type pluginCase struct {
	Name      string
	Runs      int
	Execution pluginExecution
	Graders   []checkSpec
	Context   struct {
		ScaffoldScript string   `json:"scaffold_script"`
		HistoryFile    string   `json:"history_file"`
		AddDirs        []string `json:"add_dirs"`
	}
}

type pluginExecution struct {
	Prompt         string
	MaxTurns       int `json:"max_turns"`
	TimeoutSeconds int `json:"timeout_seconds"`
}

func (r reader) readPluginCase(folder string) (*Case, error) {
	p, err := r.readPluginFiles(folder)
	if err != nil {
		return nil, err
	}
	c := &Case{
		ID:       cmp.Or(p.Name, path.Base(folder)),
		Prompt:   p.Execution.Prompt,
		Repeats:  p.Runs,
		MaxTurns: p.Execution.MaxTurns,
		Timeout:  time.Duration(p.Execution.TimeoutSeconds) * time.Second,
	}
	if p.Context.ScaffoldScript != "" {
		return nil, &skipError{id: c.ID, reason: "it needs its scaffold_script, and knack runs nothing in a case"}
	}
	if p.Context.HistoryFile != "" {
		return nil, &skipError{id: c.ID, reason: "it replays a history_file"}
	}

	for _, dir := range p.Context.AddDirs {
		if err := r.addFiles(c, dir, folder); err != nil {
			return nil, err
		}
	}
	for _, grader := range p.Graders {
		if err := r.addGrader(c, grader); err != nil {
			return nil, err
		}
	}
	if !c.IsTask() && c.ShouldTrigger == nil {
		return nil, &skipError{id: c.ID, reason: "it has no grader that counts for " + r.skill}
	}
	return c, nil
}

func (r reader) readPluginFiles(folder string) (*pluginCase, error) {
	p := &pluginCase{}
	if file := path.Join(folder, caseFile); r.has(file) {
		if err := r.readCaseFile(file, p); err != nil {
			return nil, fmt.Errorf("%s: %w", caseFile, err)
		}
	}
	if file := path.Join(folder, promptFile); r.has(file) {
		if err := r.readPromptFile(file, p); err != nil {
			return nil, fmt.Errorf("%s: %w", promptFile, err)
		}
	}

	graders := path.Join(folder, "graders")
	entries, _ := fs.ReadDir(r.fsys, graders) // case.yaml may have them all
	for _, entry := range entries {
		if path.Ext(entry.Name()) != ".md" {
			continue
		}
		if err := r.readGraderFile(path.Join(graders, entry.Name()), p); err != nil {
			return nil, fmt.Errorf("graders/%s: %w", entry.Name(), err)
		}
	}
	return p, nil
}

func (r reader) readCaseFile(file string, p *pluginCase) error {
	src, err := r.readText(file)
	if err != nil {
		return err
	}
	root, err := yamldoc.Parse(src)
	if err != nil {
		return err
	}
	if version := root.Get("schema_version").Text(); version != "" && strings.Split(version, ".")[0] != "1" {
		return fmt.Errorf("its schema_version is %.20s, and knack reads version 1", version)
	}
	return decodeYAML(root, p)
}

func (r reader) readPromptFile(file string, p *pluginCase) error {
	doc, err := r.readMarkdown(file)
	if err != nil {
		return err
	}
	if err := decodeYAML(doc.Root, p); err != nil {
		return err
	}
	if err := decodeYAML(doc.Root, &p.Execution); err != nil {
		return err
	}
	p.Execution.Prompt = cmp.Or(strings.TrimSpace(doc.Body), p.Execution.Prompt)
	return nil
}

func (r reader) readGraderFile(file string, p *pluginCase) error {
	doc, err := r.readMarkdown(file)
	if err != nil || !doc.Present {
		return err
	}
	var grader checkSpec
	if err := decodeYAML(doc.Root, &grader); err != nil {
		return err
	}

	body := strings.TrimSpace(doc.Body)
	grader.Name = cmp.Or(grader.Name, strings.TrimSuffix(path.Base(file), ".md"))
	grader.Criteria = cmp.Or(grader.Criteria, body)
	if grader.Type == "regex" {
		grader.Pattern = cmp.Or(grader.Pattern, scalar(body))
	}
	p.Graders = append(p.Graders, grader)
	return nil
}

func (r reader) readMarkdown(file string) (*header.Header, error) {
	src, err := r.readText(file)
	if err != nil {
		return nil, err
	}
	return header.Parse(src, maxHeaderBytes)
}

func decodeYAML[T any](value yamldoc.Value, into *T) error {
	if !value.IsMap() {
		return nil
	}
	raw, err := value.MarshalJSON()
	if err != nil {
		return err
	}
	return decode(raw, into)
}

// addGrader adds one of a plugin's graders. One about the tool that loads skills could only ever pass in one arm,
// so it says whether the skill should trigger, and is no part of the score.
func (r reader) addGrader(c *Case, grader checkSpec) error {
	if grader.Type == "baseline" {
		return &skipError{id: c.ID, reason: "it compares with a recorded trace of Claude Code"}
	}
	if grader.Type != "tool_used" || grader.Tool != "Skill" {
		if grader.Arm == "with-only" {
			return nil
		}
		return grader.addTo(c)
	}

	isForbidden := grader.Max != nil && *grader.Max == 0
	isThisSkill := strings.Contains(grader.InputMatch, r.skill)
	if !isThisSkill {
		matched, err := countMatches(grader.InputMatch, `{"skill":"`+r.skill+`"}`)
		if err != nil {
			return err
		}
		isThisSkill = matched > 0
	}

	switch {
	case isThisSkill:
		c.ShouldTrigger = new(!isForbidden)
	case !isForbidden && c.ShouldTrigger == nil:
		return &skipError{id: c.ID, reason: "it is about another skill"}
	}
	return nil
}
