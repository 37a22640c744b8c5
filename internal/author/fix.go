package author

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
)

// A Fixer mends headers through the gate.
type Fixer struct {
	Gate  *gate.Gate
	Actor gate.Actor
	Agent string
}

// Fix mends the targets whose results say that they can be, as one entry of history for each shelf.
// It returns those entries, and why any target was left as it is.
func (f Fixer) Fix(ctx context.Context, targets []Target, results []Result) (history []int64, failures []error) {
	var shelves []shelf.Ref
	mends := map[shelf.Ref][]gate.Mend{}
	seen := map[string]bool{} // links may lead several targets to one document

	for i, target := range targets {
		if !results[i].Fixable {
			continue
		}
		ref, mend, err := f.locate(target, results[i])
		if err != nil {
			failures = append(failures, err)
			continue
		}

		place := f.Gate.Reader(ref).Path(mend.Path)
		if seen[place] {
			continue
		}
		seen[place] = true
		if mends[ref] == nil {
			shelves = append(shelves, ref)
		}
		mends[ref] = append(mends[ref], mend)
	}

	for _, ref := range shelves {
		id, err := f.Gate.FixHeaders(ctx, f.Actor, f.Agent, ref, mends[ref])
		failures = append(failures, eachOf(err)...)
		if id != 0 {
			history = append(history, id)
		}
	}
	return history, failures
}

// eachOf takes joined errors apart.
func eachOf(err error) []error {
	if err == nil {
		return nil
	}
	joined, isJoined := err.(interface{ Unwrap() []error })
	if !isJoined {
		return []error{err}
	}

	var all []error
	for _, part := range joined.Unwrap() {
		all = append(all, eachOf(part)...)
	}
	return all
}

// locate finds the shelf on which a target's document really lies, wherever links lead.
func (f Fixer) locate(target Target, result Result) (shelf.Ref, gate.Mend, error) {
	mend := gate.Mend{Skill: result.opened, Files: target.files}
	if target.document == "" {
		ref := f.Gate.Shelf(target.folder)
		mend.Path = target.entry.Path
		mend.Record = gate.RecordName(f.Gate.Reader(ref), target.entry)
		return ref, mend, nil
	}

	document, folder, err := target.followLinks()
	if err != nil {
		return shelf.Ref{}, mend, fmt.Errorf("cannot read %s: %w", target.document, disk.Cause(err))
	}
	ref, path, err := f.Gate.Locate(document, folder)
	if err != nil {
		return ref, mend, err
	}
	if ref.Kind() == shelf.Elsewhere && f.Actor != gate.Person() {
		return ref, mend, fault.Forbiddenf("%s is in no folder that knack writes; mend it on that machine", target.Name)
	}

	mend.Path = path
	return ref, mend, nil
}

// followLinks returns the file that holds the document, and the folder of skills around that file.
func (t Target) followLinks() (document, folder string, err error) {
	document, err = filepath.EvalSymlinks(t.document)
	if err != nil {
		return "", "", err
	}
	folder, err = filepath.EvalSymlinks(t.folder)
	if err != nil {
		return "", "", err
	}

	// Settings and history know a shelf by the path that it was given, even if that has a link in it.
	inside, err := filepath.Rel(folder, document)
	if err == nil && filepath.IsLocal(inside) {
		return filepath.Join(t.folder, inside), t.folder, nil
	}
	return document, folderAround(document), nil
}

// folderAround returns the folder that a document's skill lies in.
func folderAround(document string) string {
	dir := filepath.Dir(document)
	if layout.IsEntry(filepath.Base(document)) {
		return filepath.Dir(dir)
	}
	return dir
}

// Recheck validates a target again after a fix, and notes which findings are gone.
func Recheck(t Target, before Result) Result {
	if !before.Fixable {
		return before
	}
	after := Check(t)
	if after.opened != nil {
		after.Fixed = without(slices.Concat(before.Errors, before.Advice), slices.Concat(after.Errors, after.Advice))
	}
	return after
}
