package trial

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
)

// clientSettings are the names that a client or git reads as settings in its working folder. Settings can start
// programs and grant permissions, so a case may not bring them.
var clientSettings = []string{
	".git", ".claude", ".codex", ".gemini", ".opencode", ".agents", ".mcp.json", ".env",
	"opencode.json", "opencode.jsonc",
}

// addFiles gives a case a file, or all the files of a folder, under the path that the case names.
// The first of bases that has the path counts.
func (r reader) addFiles(c *Case, named string, bases ...string) error {
	name, err := insidePath(named)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(bases, func(base string) bool { return r.has(path.Join(base, name)) })
	if i < 0 {
		return fmt.Errorf("its file %q is missing, or is a link that leads outside", named)
	}
	source := path.Join(bases[i], name)

	return fs.WalkDir(r.fsys, source, func(found string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		target := name + strings.TrimPrefix(found, source)
		if err := checkInput(found, target); err != nil {
			return fmt.Errorf("its file %q %w", target, err)
		}
		if slices.ContainsFunc(c.Files, func(f tree.File) bool { return f.Path == target }) {
			return nil
		}

		room := int64(maxCaseBytes)
		for _, f := range c.Files {
			room -= int64(len(f.Content))
		}
		content, err := readRegular(r.fsys, found, room)
		if err != nil {
			return fmt.Errorf("cannot read its file %q: %w", target, err)
		}
		c.Files = append(c.Files, tree.Plain(target, content, false))
		return nil
	})
}

// insidePath cleans a path that a case gives, and refuses one that could lead outside its folder on any system.
func insidePath(named string) (string, error) {
	name := path.Clean(strings.ReplaceAll(named, `\`, "/"))
	if name == "." || !fs.ValidPath(name) || strings.Contains(name, ":") {
		return "", fmt.Errorf("the path %q names nothing inside its folder; give a relative one, without ../", named)
	}
	return name, nil
}

// checkInput returns, as the rest of a sentence, why a file may not be put in the working folder.
func checkInput(source, target string) error {
	if layout.IsEntry(source) {
		return errors.New("is the skill itself, which the baseline must not see")
	}
	if strings.EqualFold(path.Base(source), casesFile) {
		return errors.New("holds the answers; keep input files in a folder of their own")
	}
	for part := range strings.SplitSeq(strings.ToLower(target), "/") {
		if slices.Contains(clientSettings, part) {
			return errors.New("would be read as a client's settings; give it another name")
		}
	}
	return nil
}
