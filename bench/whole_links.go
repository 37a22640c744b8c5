//go:build linux

package main

import (
	"bytes"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// This file judges links by itself, with regular expressions and the disk. It shares no code with the installer.

var (
	leavingPath = regexp.MustCompile(`(\$\{?CLAUDE_PLUGIN_ROOT\}?"?/|(\.\./)+)[\w./%@+-]*[\w/]`)
	anyPath     = regexp.MustCompile(`[\w./%@+-]*[\w/.]`)
)

// An outsideLink is a path in one of a skill's files that names something outside its folder in the repository.
type outsideLink struct {
	file   string // in the skill
	line   int
	text   string
	target string // on disk
}

// outsideLinks returns those of the skill in a folder of a clone.
func outsideLinks(clone, folder string) ([]outsideLink, error) {
	var links []outsideLink
	err := filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		file, _ := filepath.Rel(folder, name) // the walk stays below folder
		for number, line := range textLines(name) {
			for _, text := range leavingPath.FindAllString(line, -1) {
				if target := targetOf(clone, folder, name, text); target != "" {
					links = append(links, outsideLink{file: file, line: number, text: text, target: target})
				}
			}
		}
		return nil
	})
	return links, err
}

// textLines returns nothing for a file that is binary or cannot be read.
func textLines(name string) []string {
	content, err := os.ReadFile(name)
	if err != nil || bytes.IndexByte(content, 0) >= 0 {
		return nil
	}
	return strings.Split(string(content), "\n")
}

// targetOf returns what a path in a file names, or "" if that is missing, or is reached without leaving the skill.
// A folder above the skill is no link to keep: only the whole repository would be that folder.
func targetOf(clone, folder, file, text string) string {
	bases := []string{filepath.Dir(file), folder}
	isFromPlugin := strings.HasPrefix(text, "$")
	if isFromPlugin {
		_, text, _ = strings.Cut(text, "/")
		bases = []string{pluginOf(clone, folder)}
	}

	for _, base := range bases {
		target := joinUnescaped(base, text)
		if _, err := os.Stat(target); err != nil || !isIn(clone, target) {
			continue
		}
		if isIn(target, folder) || isIn(folder, target) && !isFromPlugin {
			return ""
		}
		return target
	}
	return ""
}

func joinUnescaped(base, text string) string {
	if unescaped, err := url.PathUnescape(text); err == nil {
		text = unescaped
	}
	return filepath.Join(base, text)
}

func isIn(folder, name string) bool { return strings.HasPrefix(name+"/", folder+"/") }

func pluginOf(clone, folder string) string {
	for ; folder != clone; folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, ".claude-plugin")); err == nil {
			break
		}
	}
	return folder
}

// works reports whether the link's line, in an installed skill, has a path that leads to the link's target.
func (link outsideLink) works(installed string) bool {
	file := filepath.Join(installed, link.file)
	lines := textLines(file)
	if link.line >= len(lines) {
		return false
	}

	// A client sets no plugin's folder for a skill, so a path that still starts from that leads nowhere.
	unset := strings.NewReplacer(`CLAUDE_PLUGIN_ROOT}"`, "unset", "CLAUDE_PLUGIN_ROOT}", "unset")
	line := unset.Replace(lines[link.line])
	for _, text := range anyPath.FindAllString(line, -1) {
		for _, base := range []string{filepath.Dir(file), installed} {
			if isCopyOf(link.target, joinUnescaped(base, text)) ||
				isCopyOf(link.target, joinUnescaped(base, strings.TrimRight(text, "."))) {
				return true
			}
		}
	}
	return false
}

// isCopyOf allows a copy to differ only in the lines that have a path, which an installer may have mended.
func isCopyOf(original, copied string) bool {
	want, errWant := os.Stat(original)
	got, errGot := os.Stat(copied)
	if errWant != nil || errGot != nil || want.IsDir() != got.IsDir() {
		return false
	}
	if want.IsDir() {
		return hasFilesOf(original, copied)
	}

	before, after := textLines(original), textLines(copied)
	if before == nil {
		return want.Size() == got.Size()
	}
	return slices.EqualFunc(before, after, func(a, b string) bool {
		return a == b || strings.Contains(a, "/") || strings.Contains(a, "SKILL.md")
	})
}

// hasFilesOf reports whether a folder has all the names in another. A copy of a SKILL.md may have another name.
func hasFilesOf(original, copied string) bool {
	entries, err := os.ReadDir(original)
	if err != nil {
		return false
	}
	for _, entry := range entries {
		pattern := strings.Replace(entry.Name(), "SKILL.md", "SKILL*.md", 1)
		matches, _ := filepath.Glob(filepath.Join(copied, pattern)) // an odd name counts as missing
		if len(matches) == 0 {
			return false
		}
	}
	return true
}
