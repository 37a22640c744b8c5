package fleet

import (
	"path/filepath"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// Registering a skill does not raise its trust. The gate recognises a third party's text that this
// installation has seen. This file adds what only the folder, or the uploader's machine, can tell.

// checkUploadTrust refuses a trust that an upload cannot have. It may be "", for the uploader's own skill.
func checkUploadTrust(trust catalog.Trust) error {
	if trust != "" && trust != catalog.Community && trust != catalog.Reviewed {
		return fault.Invalidf("trust is community or reviewed, or is left out")
	}
	return nil
}

// An Upload is a skill's files from another machine, and the trust that they have there if they are a third party's.
type Upload struct {
	Files *tree.Tree
	Trust catalog.Trust
}

// receiptFor returns a receipt if the uploader or the records beside a folder on the server say that
// the files are a third party's, and otherwise nil. The folder may be "".
func (f *Fleet) receiptFor(files *tree.Tree, uploaded catalog.Trust, folder string) *origin.Record {
	if uploaded != "" || folder != "" && f.isInstalledAt(folder, files) {
		return gate.CopyReceipt(files)
	}
	return nil
}

func (f *Fleet) isInstalledAt(path string, files *tree.Tree) bool {
	if layout.IsEntry(filepath.Base(path)) {
		path = filepath.Dir(path)
	}
	path, _ = filepath.Abs(path)             // it has just been read
	target, _ := filepath.EvalSymlinks(path) // likewise

	for _, folder := range []string{path, target} {
		installed := origin.ReadThirdPartyNames(origin.ProvenanceFiles(filepath.Dir(folder)))
		name := skill.Slug(layout.Stem(filepath.Base(folder), layout.IsMarkdown(folder)))
		if installed.Has(name) {
			return true
		}
		opened, err := files.Open(name, f.Gate.Limits())
		if err == nil && installed.Has(opened.Name) {
			return true
		}
	}
	return false
}
