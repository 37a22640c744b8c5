package catalog

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// maxListedFiles bounds the file list that a model is given at once.
const maxListedFiles = 100

// Text returns what an agent is given when it loads the skill.
func (l *Loaded) Text() string {
	var b strings.Builder
	if !l.Summarized {
		fmt.Fprintf(&b, "%s\n\n", text.Line(l.Description))
	}

	folder := l.folderForModel()
	factsStart := b.Len()
	l.writeFacts(&b, folder)
	if b.Len() > factsStart {
		b.WriteByte('\n')
	}

	body := strings.Trim(l.Body, "\n")
	if folder != "" {
		body = strings.NewReplacer("${CLAUDE_SKILL_DIR}", folder, "{baseDir}", folder).Replace(body)
	}
	fmt.Fprintf(&b, "## Procedure\n\n%s\n", body)
	return "# Skill: " + l.Name + "\n\n" + l.Marked(b.String())
}

// folderForModel returns the path at which the agent can reach the skill's files, or "" if there is none.
func (l *Loaded) folderForModel() string {
	if l.inside != "" {
		return l.inside
	}
	return l.Folder()
}

// writeFacts writes the lines that come before the procedure: tools, unmet needs, the folder and its files.
func (l *Loaded) writeFacts(b *strings.Builder, folder string) {
	if len(l.Tools) > 0 {
		fmt.Fprintf(b, "Relevant tools: %s\n", text.Line(strings.Join(l.Tools, ", ")))
	}
	l.writeNeeds(b)
	if folder != "" {
		fmt.Fprintf(b, "Folder: %s\n", text.Line(folder))
	}

	files, err := l.filesBelow(".")
	if err != nil {
		fmt.Fprintf(b, "Its files cannot be listed: %s\n", text.Line(err.Error()))
		return
	}
	if len(files) > 0 {
		b.WriteString("Files, which load_skill reads when given file:\n")
		writeFiles(b, files)
	}
}

func (l *Loaded) writeNeeds(b *strings.Builder) {
	if len(l.Missing) == 0 {
		return
	}

	fmt.Fprintf(b, "Missing on this machine: %s. Tell the user before a step that needs it.\n",
		text.Line(l.Missing.String()))
	for _, need := range l.Missing {
		if need.Help != "" {
			help := text.Line(text.Shorten(need.Help, 200))
			fmt.Fprintf(b, "- %s: %s\n", need.Name, escapeText.Replace(help))
		}
	}
}

// filesBelow returns the paths of the files below one of the skill's folders, less SKILL.md.
func (l *Loaded) filesBelow(dir string) ([]string, error) {
	files, err := l.Files()
	if err != nil {
		return nil, err
	}

	var paths []string
	for _, f := range files {
		isBelow := dir == "." || strings.HasPrefix(f.Path, dir+"/")
		if isBelow && !layout.IsEntry(f.Path) {
			paths = append(paths, f.Path)
		}
	}
	return paths, nil
}

// writeFiles lists paths. If there are too many it keeps the shallowest, so that one
// deep folder of data does not push out the scripts.
func writeFiles(b *strings.Builder, paths []string) {
	more := len(paths) - maxListedFiles
	if more > 0 {
		slices.SortStableFunc(paths, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
		paths = paths[:maxListedFiles]
		slices.Sort(paths)
	}

	for _, p := range paths {
		fmt.Fprintf(b, "- %s\n", text.Line(p))
	}
	if more > 0 {
		fmt.Fprintf(b, "- and %d more; give a folder as file to list it\n", more)
	}
}

// FileText returns one of the skill's files as text. For a folder, it lists the files in it.
func (l *Loaded) FileText(name string) (string, error) {
	// An agent that has no folder is given the variables as they stand.
	name = strings.TrimPrefix(strings.TrimPrefix(name, "${CLAUDE_SKILL_DIR}/"), "{baseDir}/")
	data, err := l.ReadForModel(name)
	if err == nil {
		return l.decodeFile(name, data)
	}
	if errors.Is(err, skill.ErrChanged) || errors.Is(err, ErrHoldsCredential) {
		return "", err
	}

	clean := path.Clean(strings.ReplaceAll(name, `\`, "/"))
	files, _ := l.filesBelow(clean) // without a list, the first error stands
	if len(files) > 0 {
		var b strings.Builder
		writeFiles(&b, files)
		return b.String(), nil
	}
	if !disk.IsAbsent(err) {
		return "", fmt.Errorf("cannot read from %s: %w%s", l.Name, err, siblingHint(clean))
	}

	all, _ := l.filesBelow(".")
	nearest := text.Nearest(clean, slices.Values(all), 3)
	return "", fault.NotFoundf("%s has no file %q%s; load the skill itself to see its files",
		l.Name, text.Shorten(name, 200), text.Suggest(nearest))
}

// siblingHint says how to read a path such as ../other/notes.md, which is a file of the skill beside this one.
func siblingHint(clean string) string {
	rest, leaves := strings.CutPrefix(clean, "../")
	sibling, file, _ := strings.Cut(rest, "/")
	switch {
	case !leaves || sibling == "" || skill.Slug(sibling) != sibling:
		return ""
	case file == "" || layout.IsEntry(file):
		return fmt.Sprintf("; to read the skill beside this one, load it with the name %q", sibling)
	}
	return fmt.Sprintf("; to read it from the skill beside this one, give the name %q and the file %.200q",
		sibling, file)
}

// decodeFile refuses a file that is not Unicode text, and says where a program can still read it.
func (l *Loaded) decodeFile(name string, data []byte) (string, error) {
	content, err := text.Read(data)
	if err == nil {
		return content, nil
	}

	err = fmt.Errorf("%s is not text that knack can show (%s): %w", name, text.Size(int64(len(data))), err)
	folder := l.folderForModel()
	if folder == "" {
		return "", err
	}
	return "", fmt.Errorf("%w; or use it where it lies, in %s", err, folder)
}
