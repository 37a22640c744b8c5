package adapt

import (
	"crypto/sha256"
	"fmt"
	"path"
	"strings"
)

// scriptFolder is a shell script's own folder, also when bash sources the script.
const scriptFolder = `$(dirname "${BASH_SOURCE:-$0}")`

var changesFolder = lazyRegexp(`(?m)(?:^|[\s;&|({` + "`" + `])(?:cd|pushd)(?:[\s;]|$)`)

// folderOfScript returns the shell's words for a script's own folder. That folder may be relative, so a script
// that leaves the working folder gets a first line which keeps it in a variable.
func (m *mender) folderOfScript(in *textFile) string {
	// A script may start with a path to mend, and two edits cannot share a place.
	start := strings.TrimPrefix(in.content, "\uFEFF")
	if !changesFolder().MatchString(in.content) || strings.HasPrefix(start, "$") {
		return scriptFolder
	}

	// Scripts in different folders may source each other, so each folder has its own variable.
	sum := sha256.Sum256([]byte(m.installed(path.Dir(in.name))))
	variable := fmt.Sprintf("knack_dir_%x", sum[:3])
	assignment := variable + `=$(CDPATH='' cd -- "` + scriptFolder + `" && pwd)` + "\n"

	at := len(in.content) - len(start)
	if strings.HasPrefix(start, "#!") {
		// Before the line's end, since the next line may start with a path to mend.
		firstLine, _, _ := strings.Cut(start, "\n")
		at += len(firstLine)
		assignment = "\n" + strings.TrimSuffix(assignment, "\n")
	}
	if _, isAdded := m.editIndex[editKey{file: in.name, new: assignment}]; !isAdded {
		m.addEdit(in.name, at, "", assignment)
	}
	return "${" + variable + "}"
}
