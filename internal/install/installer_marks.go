package install

import (
	"bytes"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/text"
)

// withoutInstallerMarks returns the files that another installer has put on disk, without what that installer did
// to the source's files. What still differs from the source's is then a person's edit.
func (base *importedBase) withoutInstallerMarks(found *tree.Tree) *tree.Tree {
	original := base.files
	files := slices.Clone(found.Files)
	for i, file := range files {
		theirs, ok := original.Find(file.Path)
		if !ok || !file.Mode.IsRegular() {
			continue
		}

		content := file.Content
		if layout.IsEntry(path.Base(file.Path)) {
			content = withoutProvenance(content, theirs.Content)
		}
		// Neither installer fetches LFS content, and a checkout may have changed the line ends.
		hasOtherLineEnds := bytes.Equal(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")), theirs.Content)
		if hasOtherLineEnds || source.IsLFSPointerTo(content, theirs.Content) {
			content = theirs.Content
		}
		// What is written from an API's answer loses its mode.
		files[i] = tree.Plain(file.Path, content, file.Executable() || theirs.Executable())
	}

	// The npm program skills copies no metadata.json, and of a skill at a source's root may take only SKILL.md.
	isBareRoot := base.spec.Kind == source.Git && base.spec.Path == "" && len(found.Files) == 1
	for _, theirs := range original.Files {
		if _, ok := found.Find(theirs.Path); !ok && (isBareRoot || path.Base(theirs.Path) == "metadata.json") {
			files = append(files, theirs)
		}
	}

	restored, err := tree.New(files)
	if err != nil {
		return found
	}
	return restored
}

// A rewrittenDocument is a SKILL.md as gh skill sees it. That program adds its keys to the metadata, writes the
// whole header anew, and trims the blank lines before the body.
type rewrittenDocument struct {
	head, body string         // together they are the document
	fields     map[string]any // the header's, without that program's keys
	isMarked   bool
}

func splitAsGh(document []byte) rewrittenDocument {
	src := string(document)
	whole := rewrittenDocument{body: src, fields: map[string]any{}}
	rest, hasHeader := strings.CutPrefix(strings.TrimLeft(src, "\r\n"), "---")
	header, body, isClosed := strings.Cut(rest, "\n---")
	if !hasHeader || !isClosed {
		return whole
	}

	split := rewrittenDocument{body: strings.TrimLeft(body, "\r\n"), fields: map[string]any{}}
	split.head = strings.TrimSuffix(src, split.body)
	if err := yaml.Unmarshal([]byte(header), &split.fields); err != nil {
		return whole
	}

	metadata, _ := split.fields["metadata"].(map[string]any)
	before := len(metadata)
	maps.DeleteFunc(metadata, func(key string, _ any) bool {
		return strings.HasPrefix(key, "github-") || key == "local-path"
	})
	split.isMarked = len(metadata) < before
	if len(metadata) == 0 {
		delete(split.fields, "metadata")
	}
	return split
}

// withoutProvenance gives a document that gh skill has rewritten its original header back, unless a person has
// changed a field since.
func withoutProvenance(document, original []byte) []byte {
	ours, theirs := splitAsGh(document), splitAsGh(original)
	if !ours.isMarked || !reflect.DeepEqual(ours.fields, theirs.fields) {
		return document
	}
	if strings.TrimSuffix(text.Unix(ours.body), "\n") == strings.TrimSuffix(text.Unix(theirs.body), "\n") {
		return original
	}
	return []byte(theirs.head + ours.body)
}
