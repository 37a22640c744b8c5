// Package transcript finds, in the sessions that coding agents keep on disk, the skills that they loaded by
// themselves. Loads through knack's MCP server are left out, since the server has counted them.
//
// No client promises to keep its format, so a record that is not understood is passed over.
package transcript

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/parallel"
)

// A Load is one time that a client gave its model a skill.
type Load struct {
	// Name is the skill's name or its folder's, without the name of a plugin.
	Name string
	At   time.Time
	// Unsure says that the name was typed as a slash command, which need not be a skill.
	Unsure bool

	// id is the same in each copy of the load, as in a session that was resumed or forked.
	id string
}

// A Reading is what one client's transcripts hold.
type Reading struct {
	Files int
	// First and Last are about when the earliest and the latest session took place.
	First, Last time.Time
	Loads       []Load // each once, the earliest first
	// Problems has an error for each file or folder that could not be read to its end.
	Problems []error
}

// A format is how one client keeps its sessions.
type format struct {
	// holds reports whether a file has sessions. The path is relative to the client's folder, and has slashes.
	holds func(path string) bool
	// read returns a file's loads. With an error, it returns those that came before it.
	read func(ctx context.Context, path string) ([]Load, error)
}

var formats = map[string]format{
	"claude-code": {holds: isClaudeSession, read: readClaude},
	"codex":       {holds: isCodexSession, read: readCodex},
	"gemini-cli":  {holds: isGeminiSession, read: readGemini},
	"opencode":    {holds: isOpenCodeDatabase, read: readOpenCode},
}

// Read reads all the sessions of one of [client.WithTranscripts]. It fails only if ctx ends.
func Read(ctx context.Context, c *client.Client, places client.Places) (*Reading, error) {
	f := formats[c.ID]
	r := &Reading{}
	var paths []string
	for _, dir := range c.TranscriptDirs(places) {
		if disk.IsDir(dir) {
			paths = append(paths, r.findFiles(disk.RealPath(dir), f)...)
		}
	}
	r.Files = len(paths)

	loads := make([][]Load, len(paths))
	failures := make([]error, len(paths))
	parallel.Each(len(paths), func(i int) {
		loads[i], failures[i] = f.read(ctx, paths[i])
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	for i, err := range failures {
		r.noteProblem(paths[i], err)
	}
	r.Loads = distinct(slices.Concat(loads...))
	for _, load := range r.Loads {
		r.cover(load.At)
	}
	return r, nil
}

func (r *Reading) findFiles(dir string, f format) []string {
	var paths []string
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // it returns no error
		r.noteProblem(path, err)
		relative, _ := filepath.Rel(dir, path) // the walk stays below dir
		if err == nil && entry.Type().IsRegular() && f.holds(filepath.ToSlash(relative)) {
			paths = append(paths, path)
			r.cover(disk.Touched(path))
		}
		return nil
	})
	return paths
}

// noteProblem passes over a file that is gone, since clients delete and compress sessions while they run.
func (r *Reading) noteProblem(path string, err error) {
	if err != nil && !disk.IsAbsent(err) {
		r.Problems = append(r.Problems, fmt.Errorf("cannot read %s: %w", path, disk.Cause(err)))
	}
}

func (r *Reading) cover(at time.Time) {
	if at.IsZero() {
		return
	}
	if r.First.IsZero() || at.Before(r.First) {
		r.First = at
	}
	if at.After(r.Last) {
		r.Last = at
	}
}

// plausibleName keeps out what a model or a person wrote in place of a name, since names are stored.
var plausibleName = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]{0,127}$`)

// distinct keeps the earliest copy of each load that has a name and a time that can be true.
func distinct(all []Load) []Load {
	slices.SortStableFunc(all, func(a, b Load) int { return a.At.Compare(b.At) })
	latest := time.Now().Add(24 * time.Hour)

	var loads []Load
	seen := map[[2]string]bool{}
	for _, load := range all {
		load.Name = strings.TrimPrefix(load.Name, "/")
		load.Name = load.Name[strings.LastIndex(load.Name, ":")+1:]

		key := [2]string{load.id, load.Name}
		isDated := load.At.Unix() > 0 && load.At.Before(latest)
		if isDated && !seen[key] && plausibleName.MatchString(load.Name) {
			seen[key] = true
			loads = append(loads, load)
		}
	}
	return loads
}

// segments splits a path of any system.
func segments(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })
}

var testFolder = regexp.MustCompile(`^` + client.TestFolderPrefix + `\d+$`)

func isTestFolder(dir string) bool {
	return slices.ContainsFunc(segments(dir), testFolder.MatchString)
}

// skillAt returns the folder's name if a path is the SKILL.md of a skill below a folder called skills, or else "".
func skillAt(path string) string {
	parts := segments(path)
	n := len(parts)
	if n < 3 || parts[n-1] != "SKILL.md" || !slices.Contains(parts[:n-2], "skills") {
		return ""
	}
	return parts[n-2]
}
