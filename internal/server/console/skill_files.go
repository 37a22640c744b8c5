package console

import (
	"slices"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

const linesPerPage = 5000

// A sourceLine is one line of a file, with what the scan found on it.
type sourceLine struct {
	Number   int
	Text     string
	Findings []scan.Finding
}

// A fileRow is a file in a list, with the address that opens it.
type fileRow struct {
	skill.File
	Address string
}

func newFileRow(file skill.File, address string) fileRow {
	return fileRow{File: file, Address: address}
}

// loadPath shows one of the skill's files, or lists one of its folders.
func (p *skillPage) loadPath(r *request, path string) error {
	folder := strings.TrimSuffix(path, "/") + "/"
	inFolder := slices.DeleteFunc(slices.Clone(p.Files), func(f skill.File) bool {
		return folder != "./" && !strings.HasPrefix(f.Path, folder)
	})
	if len(inFolder) > 0 {
		p.Folder = folder
		p.Listed = inFolder
		return nil
	}

	in := api.FileInput{NameInput: r.named(p.Name), Path: outermostFile(path, p.Files)}
	file, err := call(r, api.GetFile, in)
	if err != nil {
		return err
	}
	p.File = &file
	p.Lines, p.Pager = paginate(r, linesPerPage, sourceLines(file, p.Scan.Findings))
	return nil
}

// outermostFile leads from a file inside an archive, which a scan writes as archive!file, to the archive.
// A file may also just have a ! in its name.
func outermostFile(path string, files []skill.File) string {
	if slices.ContainsFunc(files, func(f skill.File) bool { return f.Path == path }) {
		return path
	}
	for _, f := range files {
		if strings.HasPrefix(path, f.Path+"!") {
			return f.Path
		}
	}
	return path
}

func sourceLines(file api.File, findings []scan.Finding) []sourceLine {
	var lines []sourceLine
	for line := range strings.Lines(text.Unix(file.Text)) {
		line = text.Printable(strings.TrimSuffix(line, "\n"))
		lines = append(lines, sourceLine{Number: len(lines) + 1, Text: line})
	}

	for _, finding := range findings {
		inFile := finding.File == file.Path || layout.IsEntry(finding.File) && layout.IsEntry(file.Path)
		if inFile && finding.Line >= 1 && finding.Line <= len(lines) {
			line := &lines[finding.Line-1]
			line.Findings = append(line.Findings, finding)
		}
	}
	return lines
}
