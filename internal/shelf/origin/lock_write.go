package origin

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
)

// The lock is laid out for git's union merge, which keeps the lines of both sides where they conflict:
//
//	# deploy
//	deploy: {source: …}
//	(a blank line)
//
// An entry is one line, since git factors the lines that two sides share out of a conflict, and would mix the fields
// of two new entries. The comment and the blank line never change, so a change to an entry never touches the place
// where another branch adds a neighbour. For the same reason the comment outlasts its entry: a removal that touched
// an addition would be a conflict, and the union would bring the removed entry back.

const lockHeading = "# Written by knack. Commit it: 'knack install' restores exactly these files.\n" +
	"# A name with no entry below it was removed, and keeps a merge from bringing the skill back.\n"

// placeLine matches the comment that holds a skill's place.
var placeLine = regexp.MustCompile(`(?m)^  # ([^\s#:]+)\r?$`)

// Write stores the lock durably, and tells git how to merge it.
func (l Lock) Write(path, scratch string) error {
	before, _ := disk.ReadFile(path, maxLockBytes) // a new lock has no places to keep
	content, err := l.encode(l.vacantPlaces(path, before))
	if err != nil {
		return err
	}
	if err := disk.WriteDurably(path, scratch, content, 0o644); err != nil {
		return err
	}

	_ = addAttributes(path) // without them a merge leaves markers, which 'knack install' mends
	return nil
}

// vacantPlaces returns the names whose place is kept without an entry. No branch knows of a skill that was never
// committed, so trying a skill and removing it leaves no trace.
func (l Lock) vacantPlaces(path string, before []byte) []string {
	vacant := slices.DeleteFunc(placesIn(string(before)), func(name string) bool { return l[name] != nil })
	if len(vacant) == 0 {
		return nil
	}

	committed := placesIn(fromGit(path, "HEAD") + fromGit(path, "MERGE_HEAD"))
	return slices.DeleteFunc(vacant, func(name string) bool { return !slices.Contains(committed, name) })
}

func placesIn(src string) []string {
	var names []string
	for _, match := range placeLine.FindAllStringSubmatch(src, -1) {
		names = append(names, match[1])
	}
	return names
}

func (l Lock) encode(vacant []string) ([]byte, error) {
	version := 1
	for _, r := range l {
		version = max(version, r.Version())
	}
	names := slices.AppendSeq(slices.Clone(vacant), maps.Keys(l))
	slices.Sort(names)

	content := fmt.Appendf(nil, "%sversion: %d\nskills:\n\n", lockHeading, version)
	for _, name := range slices.Compact(names) {
		content = fmt.Appendf(content, "  # %s\n", name)
		if l[name] != nil {
			entry, err := encodeEntry(name, l[name])
			if err != nil {
				return nil, err
			}
			content = fmt.Appendf(content, "  %s\n", entry)
		}
		content = append(content, '\n')
	}

	// Editors and hooks strip a blank line at the end of a file.
	return append(content, "# end\n"...), nil
}

// encodeEntry returns an entry as one line, without its line end.
func encodeEntry(name string, r *Record) (string, error) {
	var entry yaml.Node
	if err := entry.Encode(Lock{name: r}); err != nil {
		return "", err
	}
	flatten(entry.Content[1])

	encoded, err := yaml.Marshal(&entry)
	if err != nil {
		return "", err
	}
	line := strings.TrimSuffix(string(encoded), "\n")
	if strings.Contains(line, "\n") {
		return "", fmt.Errorf("the entry of %s cannot be written on one line", text.Line(name))
	}
	return line, nil
}

// flatten gives a value the styles that need no line break.
func flatten(node *yaml.Node) {
	switch {
	case node.Kind != yaml.ScalarNode:
		node.Style = yaml.FlowStyle
	case strings.ContainsAny(node.Value, "\n\r\u0085\u2028\u2029"):
		node.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		flatten(child)
	}
}
