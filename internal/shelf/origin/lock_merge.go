package origin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// This file reads what git makes of two branches' locks: their union, or a file with conflict markers.

// shownNames is how many skills an error names before it counts the rest.
const shownNames = 8

// hasRepeatedKeys reports whether a lock has its version or some skill's entry twice.
func hasRepeatedKeys(src string) bool {
	seen := map[string]bool{}
	for line := range strings.Lines(src) {
		key, _, _ := strings.Cut(line, ":")
		if !strings.HasPrefix(line, "version:") && !startsEntry(line) {
			continue
		}
		if seen[key] {
			return true
		}
		seen[key] = true
	}
	return false
}

func startsEntry(line string) bool {
	rest, isIndented := strings.CutPrefix(line, "  ")
	return isIndented && rest != "" && !strings.ContainsAny(rest[:1], " #\n")
}

// An entryText is one entry of a lock, with the number of its first line.
type entryText struct {
	line int
	text string
}

// splitUnion returns a lock's distinct lines outside any entry, and its entries.
func splitUnion(src string) (top []string, entries []entryText) {
	for i, line := range strings.Split(src, "\n") {
		content := strings.TrimSpace(line)
		switch {
		case content == "" || strings.HasPrefix(content, "#"):
		case startsEntry(line):
			entries = append(entries, entryText{line: i + 1, text: line + "\n"})
		case strings.HasPrefix(line, " ") && entries != nil:
			entries[len(entries)-1].text += line + "\n"
		case content != "skills:" && !slices.Contains(top, line):
			top = append(top, line)
		}
	}
	return top, entries
}

// decodeUnion reads a lock in which a merge has repeated some lines. It refuses two different entries for one skill.
func decodeUnion(src string) (Lock, error) {
	top, entries := splitUnion(src)
	if top == nil {
		return decodeLock("skills:\n")
	}
	for _, line := range top {
		if _, err := decodeLock(line); err != nil {
			return nil, err
		}
	}

	lock := Lock{}
	lines := map[string]int{}
	for _, entry := range entries {
		one, err := decodeLock("version: 1\nskills:\n" + entry.text)
		if err != nil {
			return nil, fmt.Errorf("in the entry at line %d: %w", entry.line, err)
		}
		for name, record := range one {
			if lock[name] != nil && !lock[name].Equal(record) {
				return nil, fmt.Errorf("two merged branches both changed %s, whose entries are at lines %d and %d; "+
					"delete the one that you do not want, and run: knack install", name, lines[name], entry.line)
			}
			lock[name] = record
			lines[name] = entry.line
		}
	}
	return lock, nil
}

// MendLock rewrites a lock that has git's conflict markers as the merge of its two sides, and reports whether it did.
// It leaves the file alone if both sides changed one skill, and any other damage to [ReadLock].
func MendLock(path string) (mended bool, err error) {
	data, _ := disk.ReadFile(path, maxLockBytes) // ReadLock tells of a failure
	src, _ := text.Decode(data)
	ours, theirs, ok := parseSides(text.Unix(src))
	if !ok {
		return false, nil
	}

	// Only the version that both started from tells a removal from an addition. Without it every entry stays.
	base, _ := parseLock(text.Unix(fromGit(path, ":1")))
	merged, contested := mergeLocks(base, ours, theirs)
	if contested != nil {
		return false, fault.Conflictf("%s has a merge conflict, since both branches changed %s; "+
			"for each, keep the entry that you want, and run 'knack install' again",
			path, text.ShortList(contested, shownNames))
	}

	content, err := merged.encode(merged.vacantPlaces(path, data))
	if err != nil {
		return false, err
	}
	if err := disk.Replace(path, data, content, 0o644); err != nil {
		return false, err
	}
	_ = addAttributes(path) // as in Write
	return true, nil
}

// parseSides reads the two locks that a text with conflict markers stands for.
func parseSides(src string) (ours, theirs Lock, ok bool) {
	if conflictLine(src) == 0 {
		return nil, nil, false
	}

	const shared, inOurs, inBase, inTheirs = 0, 1, 2, 3
	var ourText, theirText strings.Builder
	part := shared
	for line := range strings.Lines(src) {
		switch {
		case part == shared && strings.HasPrefix(line, "<<<<<<<"):
			part = inOurs
		case part == inOurs && strings.HasPrefix(line, "|||||||"):
			part = inBase
		case (part == inOurs || part == inBase) && strings.HasPrefix(line, "======="):
			part = inTheirs
		case part == inTheirs && strings.HasPrefix(line, ">>>>>>>"):
			part = shared
		case part == shared:
			ourText.WriteString(line)
			theirText.WriteString(line)
		case part == inOurs:
			ourText.WriteString(line)
		case part == inTheirs:
			theirText.WriteString(line)
		}
	}

	ours, ourErr := parseLock(ourText.String())
	theirs, theirErr := parseLock(theirText.String())
	return ours, theirs, part == shared && ourErr == nil && theirErr == nil
}

// mergeLocks merges three ways, with each entry as a whole. It names the skills that both sides changed.
func mergeLocks(base, ours, theirs Lock) (merged Lock, contested []string) {
	merged = maps.Clone(ours)
	maps.Copy(merged, theirs)

	for _, name := range slices.Sorted(maps.Keys(merged)) {
		switch {
		case ours[name].Equal(base[name]):
			merged[name] = theirs[name]
		case theirs[name].Equal(base[name]), theirs[name].Equal(ours[name]):
			merged[name] = ours[name]
		default:
			contested = append(contested, name)
		}
		if merged[name] == nil {
			delete(merged, name)
		}
	}
	return merged, contested
}
