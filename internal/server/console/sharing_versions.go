package console

import (
	"errors"
	"strings"

	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/text"
)

// withVersionDifferences turns the refusal of a skill that has changed into one that shows how. It returns any
// other error as it is.
func withVersionDifferences(err error) error {
	stale, ok := errors.AsType[*curator.StaleError](err)
	if !ok {
		return err
	}

	version := difference{
		Label: "Version of " + stale.Name,
		Shown: shortDigest(stale.Shown),
		Now:   shortDigest(stale.Now),
	}
	return &staleError{differences: append([]difference{version}, changedLines(stale.SharedPatch)...)}
}

// changedLines returns, for each file of a patch, the lines that went and those that came.
func changedLines(patch string) []difference {
	var files []difference
	for _, line := range parseDiff(patch) {
		if line.Kind == "file" {
			files = append(files, difference{Label: line.Text})
		}
		if len(files) == 0 {
			continue
		}

		file := &files[len(files)-1]
		switch line.Kind {
		case "removed":
			file.Shown += line.Text[1:] + " "
		case "added":
			file.Now += line.Text[1:] + " "
		}
	}

	const longest = 400
	for i := range files {
		files[i].Shown = text.Shorten(strings.TrimSpace(files[i].Shown), longest)
		files[i].Now = text.Shorten(strings.TrimSpace(files[i].Now), longest)
	}
	return files
}
