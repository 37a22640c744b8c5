package scan

import (
	"bytes"
	"encoding/json"
	"strings"
)

// scanContent inspects a file by what it holds; depth counts the archives around it.
// Whatever the first bytes claim, the readable part is scanned as text, since a shell
// would run that part too.
func (s *scanner) scanContent(name string, data []byte, depth int) {
	f := formatOf(data)
	if f.kind == archiveKind && s.scanArchive(name, f.name, data, depth) {
		if rest := afterArchive(f, data); len(rest) > 0 {
			s.scanText(name, string(rest), false, depth)
		}
		return
	}

	src, isText := readableText(data)
	if !isText || f.mayLookLikeText() {
		switch f.kind {
		case mediaKind:
			s.addMedia(name)
			s.scanAppended(name, f, data, depth)
		case opaqueKind:
			s.addUninspected(name, "it is "+f.name)
		case unknownKind:
			s.addUninspected(name, "it is binary, of no known kind")
		}
	}

	s.scanText(name, src, isText, depth)
	if code := notebookCode(src); code != "" {
		s.scanText(name+"!cells.py", code, true, depth)
	}
}

// scanAppended looks for an archive or a program after a picture's end, where a viewer does not look.
func (s *scanner) scanAppended(name string, f format, data []byte, depth int) {
	if f.magic == pngMagic {
		_, rest, _ := bytes.Cut(data, []byte(pngEndChunk))
		if kind := formatOf(rest).kind; kind == archiveKind || kind == opaqueKind {
			s.scanContent(name, rest, depth+1)
			return
		}
	}

	// A zip is read from its end, so it opens whatever precedes it.
	start := bytes.Index(data, []byte(zipMemberMagic))
	if start > 0 && bytes.Contains(data[start:], []byte(zipEndMagic)) {
		s.scanArchive(name, zipFormat, data, depth)
	}
}

// afterArchive returns any text that follows a zip or a tar, both of which end in zeros.
func afterArchive(f format, data []byte) []byte {
	if f.name != zipFormat && f.name != tarFormat {
		return nil
	}
	return data[bytes.LastIndexByte(data, 0)+1:]
}

// notebookCode returns the code cells of a Jupyter notebook, or "" for any other text.
func notebookCode(src string) string {
	if !strings.Contains(head(src, 200), `"cells"`) {
		return ""
	}

	var notebook struct {
		Cells []struct {
			Type   string          `json:"cell_type"`
			Source json.RawMessage `json:"source"`
		} `json:"cells"`
	}
	_ = json.Unmarshal([]byte(src), &notebook) // text that is no notebook has no cells

	var code strings.Builder
	for _, cell := range notebook.Cells {
		if cell.Type != "code" {
			continue
		}
		if source, ok := cellSource(cell.Source); ok {
			code.WriteString(source + "\n")
		}
	}
	return code.String()
}

// cellSource reads a cell's source, which is either a string or a list of lines.
func cellSource(raw json.RawMessage) (string, bool) {
	var source string
	if err := json.Unmarshal(raw, &source); err == nil {
		return source, true
	}

	var lines []string
	if err := json.Unmarshal(raw, &lines); err != nil {
		return "", false
	}
	return strings.Join(lines, ""), true
}
