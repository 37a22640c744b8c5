package tools

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/internal/tools/script"
)

// A program is a file that run_script is about to run.
type program struct {
	path      string
	content   []byte
	language  script.Language
	skill     *catalog.Skill // nil if the program is the agent's own
	variables []string       // the environment variables that its skill asks for
}

// writeCode puts the call's code in a scratch folder.
func (c runCall) writeCode(scratch string) (program, error) {
	code := []byte(c.Code)
	language, err := script.LanguageOf(c.Language, c.Save, code)
	if err != nil {
		return program{}, err
	}
	if c.Save != "" {
		err = c.checkSaveName(language)
		if err != nil {
			return program{}, err
		}
	}
	err = language.Check(code)
	if err != nil {
		return program{}, fmt.Errorf("cannot run the code: %w", err)
	}

	// The scratch file has the name that the code will be saved under, since a name can change how a
	// program runs: json.py imports itself.
	name := cmp.Or(c.Save, "program"+language.Extension())
	written := program{path: filepath.Join(scratch, name), content: code, language: language}
	return written, os.WriteFile(written.path, code, 0o600)
}

// checkSaveName refuses to save code under a name that is taken, or that implies another language.
func (c runCall) checkSaveName(language script.Language) error {
	byName, err := script.LanguageOf("", c.Save, []byte(c.Code))
	if err != nil || byName.Name != language.Name {
		return fault.Invalidf("end save with %s, so that it can be run again", language.Extension())
	}
	if disk.Exists(filepath.Join(c.ownScripts, c.Save)) {
		return fault.Invalidf("scripts/%s exists, and is not overwritten; choose another name", c.Save)
	}
	return nil
}

// findScript finds and checks the existing script that the call names, which runs in place. Like
// load_skill, it reads nothing outside the script's own skill or folder.
func (c runCall) findScript() (program, error) {
	found, err := c.readScript()
	if err != nil {
		return program{}, err
	}

	found.language, err = script.LanguageOf(c.Language, found.path, found.content)
	if err != nil {
		return program{}, fmt.Errorf("cannot run %.100q: %w", c.File, err)
	}
	err = found.language.Check(found.content)
	if err != nil {
		return program{}, fmt.Errorf("cannot run %.100q: %w", c.File, err)
	}
	return found, nil
}

// readScript reads scripts/FILE, which the agent saved earlier, or skills/NAME/scripts/FILE from a skill.
func (c runCall) readScript() (program, error) {
	clean := path.Clean(strings.ReplaceAll(c.File, `\`, "/"))
	if name, ok := strings.CutPrefix(clean, "scripts/"); ok {
		return c.readSaved(name)
	}

	inSkills, ok := strings.CutPrefix(clean, "skills/")
	skillName, file, _ := strings.Cut(inSkills, "/")
	if !ok || !strings.HasPrefix(file, "scripts/") {
		return program{}, fault.Invalidf("file is skills/NAME/scripts/FILE, or scripts/FILE")
	}
	return c.readFromSkill(skillName, file)
}

func (c runCall) readSaved(name string) (program, error) {
	content, err := fs.ReadFile(disk.Dir(c.ownScripts), name)
	if err != nil {
		return program{}, fault.Invalidf("you have saved no %.100q; a skill's script is skills/NAME/scripts/FILE",
			c.File)
	}
	return program{path: filepath.Join(c.ownScripts, filepath.FromSlash(name)), content: content}, nil
}

func (c runCall) readFromSkill(name, file string) (program, error) {
	loaded, err := c.session.load(c.view, name)
	if err != nil {
		return program{}, err
	}
	if loaded.Trust == catalog.Community {
		return program{}, fault.Invalidf("nobody has reviewed %s, so its scripts do not run; "+
			"the user can read it with: knack review %[1]s", loaded.Name)
	}
	content, err := loaded.ReadFile(file)
	if err != nil {
		return program{}, err
	}
	folder := loaded.Folder()
	if folder == "" {
		return program{}, fault.Invalidf("%s has no folder on disk to run from", loaded.Name)
	}

	found := program{path: filepath.Join(folder, filepath.FromSlash(file)), content: content, skill: loaded.Listed}
	for _, variable := range loaded.Requires.Env {
		found.variables = append(found.variables, variable.Name)
	}
	c.view.Used(loaded)
	return found, nil
}
