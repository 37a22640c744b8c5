package install

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/format/signature"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/install/adapt"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
)

// sourceRevisionOf returns the revision of a record's files before any change by knack or a team.
func sourceRevisionOf(r *origin.Record) string {
	return cmp.Or(r.SourceRevision, r.Unpatched().Revision)
}

// sourceFiles returns an installed skill as its source gave it, by taking back the changes that are on record. It
// uses no network. What cannot be taken back stays, and so counts against a signature.
func (m *Manager) sourceFiles(name string, s shelf.State) *tree.Tree {
	record := s.Known()
	files := s.Tree
	if !files.Is(record.Digest, record.Revision) {
		archived, err := m.Gate.Archived(record.Revision)
		if err != nil {
			return files
		}
		files = archived
	}
	if s.Locked.IsPatched() {
		base, err := m.revertPatch(name, s, files)
		if err != nil {
			return files
		}
		files = base
	}

	reverted, err := adapt.Revert(files, record.Adaptations, m.Gate.Limits())
	if err != nil {
		return files
	}
	return reverted
}

// examineRecorded checks the signature of a skill that has a record. It fails if a policy refuses the signature, or
// if the record says more for it than is true.
func (m *Manager) examineRecorded(d *openShelf, s shelf.State, o *Outcome) error {
	record := s.Known()
	if o.upstream != nil && o.upstream.Is(record.Digest, record.Revision) {
		s.Tree = o.upstream // an imported skill may have edits, and no archive yet
	}
	check := m.examine(d, m.sourceFiles(o.Name, s), record, o)
	o.warnOfUnsignedCopies(record)
	if o.forbidden != nil || record.Signer == "" {
		return o.forbidden
	}

	const remedy = "restore its record from version control, or remove it and install it again"
	pinned := signature.Signer(record.Signer)
	if !check.IsBy(pinned) {
		notTheirs := fault.Blockedf("it has no good signature by %s, who is on record as its signer", pinned.Short())
		return fault.Hintf(notTheirs, remedy)
	}
	check.Signer = pinned

	isNew := func(file string) bool { return !slices.Contains(record.Unsigned, file) }
	if slices.ContainsFunc(check.Differing(), isNew) {
		return fault.Hintf(check.Err(), remedy)
	}
	return nil
}

// verifySignature fails the outcome of a skill that matches its record, if its signature does not.
func (m *Manager) verifySignature(d *openShelf, s shelf.State, o *Outcome) {
	if err := m.examineRecorded(d, s, o); err != nil {
		o.fail(Unverified, err)
	}
}

// VerifySigners is [Manager.Verify], and also wants each skill to be signed by one of some signers.
func (m *Manager) VerifySigners(ctx context.Context, names []string, signers *signature.Signers) (*Report, error) {
	return m.inspect(ctx, names, func(d *openShelf, name string, o *Outcome) error {
		if err := m.verifySkill(d, name, o); err != nil || o.Error != "" || o.Status != Current {
			return err
		}
		o.require(signers)
		if o.hasOwnFiles && o.Error == "" {
			o.fail(Unverified, fault.Invalidf("private files have been added since it was signed"))
		}
		return nil
	})
}

// VerifyFolder says whether a folder holds exactly what one of some signers has signed. It takes back no recorded
// change, since whoever gave the folder may have written the record beside it.
func VerifyFolder(name, dir string, signers *signature.Signers) *Outcome {
	o := &Outcome{Name: name, Path: dir}
	if disk.IsDir(dir) { // a loose file has no place for a signature
		check, err := signature.OfFolder(dir)
		if err != nil {
			o.fail(Failed, err)
			return o
		}
		o.noteSignature(check)
	}
	o.require(signers)

	installed := disk.RealPath(dir)
	isAltered := o.Signature != nil && o.Signature.State == signature.Altered
	if isAltered && disk.Exists(origin.ReceiptPath(filepath.Dir(installed), filepath.Base(installed))) {
		o.warnf("knack installed it; to allow for the changes that are on record, give its name and not its path")
	}
	return o
}

// require gives an outcome the status that its signature earns from some signers.
func (o *Outcome) require(signers *signature.Signers) {
	o.Status = Verified
	check := cmp.Or(o.Signature, &signature.Check{State: signature.Unsigned})
	if err := check.Require(signers); err != nil {
		o.fail(Unverified, err)
	}
}
