package install

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/knack/knack/internal/format/signature"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/gate/policy"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// NoSigner stands for the signer of a version that has no good signature.
const NoSigner = "none"

// Signing is what an outcome says of a skill's signature.
type Signing struct {
	// Signature is of the source's own files, before any change by knack. It is nil if there is no signature.
	Signature *signature.Check `json:"signature,omitempty"`
	// SignatureNeedsYes says that the signature does not hold for files that are new here.
	SignatureNeedsYes bool `json:"signatureNeedsYes,omitempty"`

	// PinnedSigner is set if the installed version has a signer who has not signed exactly the new one's files.
	// NewSigner is then what a person must accept: the fingerprint of the new version's signer, or NoSigner.
	PinnedSigner signature.Signer `json:"pinnedSigner,omitempty"`
	NewSigner    string           `json:"newSigner,omitempty"`

	examined  bool
	forbidden error // by the signers that a policy requires
}

// SignerChange says how the new version departs from the pinned signer, or returns "".
func (s Signing) SignerChange() string {
	pinned := s.PinnedSigner.Short()
	switch {
	case s.NewSigner == "":
		return ""
	case s.Signature == nil:
		return fmt.Sprintf("it was signed by %s, and the new version is not signed", pinned)
	case s.NewSigner == NoSigner:
		return fmt.Sprintf("it was signed by %s, and the new version has no signature that holds", pinned)
	case s.Signature.IsBy(s.PinnedSigner):
		return fmt.Sprintf("the new version's files are not those that its signer, %s, has signed", pinned)
	}
	return fmt.Sprintf("it was signed by %s, and the new version by %s", pinned, s.Signature.Signer.Short())
}

// examineOffered checks the signature of the files that a source offers, and pins its signer in their record.
func (m *Manager) examineOffered(d *openShelf, files *tree.Tree, record *origin.Record, o *Outcome) {
	check := m.examine(d, files, record, o)
	known := cmp.Or(d.lock[o.Name], d.reader.Receipt(o.Name))
	pinned := m.pinnedSigner(d, o.Name, known)

	// Anyone can add certificates to a signature, so a signer that still holds is never replaced by a longer chain's.
	if check.IsBy(pinned) {
		check.Signer = pinned
	}
	record.Signer = string(check.Signer)
	record.Unsigned = check.Differing()

	if known != nil && sourceRevisionOf(known) == files.Revision().String() && check.Signer == pinned {
		return // these very files were agreed to before
	}
	o.SignatureNeedsYes = check.State == signature.Altered || check.State == signature.Invalid

	// An old signature beside new files would otherwise be a way past the pin for anyone.
	if pinned != "" && (check.Signer != pinned || check.State != signature.Intact) {
		o.PinnedSigner = pinned
		o.NewSigner = cmp.Or(check.Signer.Fingerprint(), NoSigner)
	}
}

// pinnedSigner returns the signer of the version of a skill that is on record, or "".
func (m *Manager) pinnedSigner(d *openShelf, name string, known *origin.Record) signature.Signer {
	if known == nil {
		return ""
	}
	if known.Signer != "" || !d.reader.Has(path.Join(name, signature.FileName)) {
		return signature.Signer(known.Signer)
	}

	// The skill was imported, or installed by a knack that knew no signatures.
	now, err := d.reader.Read(name, name, d.lock)
	if err != nil {
		return "" // planning has read the skill too, and tells of a failure
	}
	return signature.OfTree(m.sourceFiles(name, now)).Signer
}

// examine checks the signature of a source's own files, also against the signers that policies require.
func (m *Manager) examine(d *openShelf, files *tree.Tree, record *origin.Record, o *Outcome) *signature.Check {
	check := signature.OfTree(files)
	o.noteSignature(check)
	o.examined = true
	o.forbidden = m.checkRequiredSigners(d, record, check)
	return check
}

// noteSignature puts a check in the outcome, and warns of the files that the signature lets through unsigned.
func (o *Outcome) noteSignature(check *signature.Check) {
	if check.State == signature.Unsigned {
		return
	}
	o.Signature = check
	if len(check.Ignored) > 0 {
		o.warnf("its signature ignores %s, so anyone may have written that", text.ShortList(check.Ignored, shownPaths))
	}
}

// warnOfUnsignedCopies names the files that were copied into a signed skill from elsewhere in its source.
func (o *Outcome) warnOfUnsignedCopies(record *origin.Record) {
	var copies []string
	for _, adaptation := range record.Adaptations {
		copies = slices.AppendSeq(copies, maps.Keys(adaptation.Copies))
	}
	if o.Signature != nil && len(copies) > 0 {
		slices.Sort(copies)
		o.warnf("its signature does not cover the linked files that were copied in: %s",
			text.ShortList(copies, shownPaths))
	}
}

// checkRequiredSigners fails unless a signature satisfies each policy that names signers for a record's source.
func (m *Manager) checkRequiredSigners(d *openShelf, record *origin.Record, check *signature.Check) error {
	policies, err := m.Gate.Policies(m.Actor, d.Ref)
	if err != nil {
		return err
	}
	return policies.CheckSignature(policy.AddressOfRecord(record, d.Root()), check)
}

// checkSigner returns the refusal of a planned change for who has signed it, which no yes lifts, or nil.
func (m *Manager) checkSigner(d *openShelf, o *Outcome, opts Options) error {
	change := o.change()
	record := change.New.Known()
	takesRecorded := d.action == gate.InstallLocked || d.action == gate.Import
	if !o.examined && takesRecorded && change.New.Tree != nil && record != nil && record.HasSource() {
		if err := m.examineRecorded(d, change.New, o); err != nil {
			return err
		}
		o.warnOfPulledSigner(change.Old)
	}

	switch {
	case o.forbidden != nil:
		return o.forbidden
	case o.NewSigner == "":
		return nil
	case !m.Actor.IsPerson():
		return fault.Blockedf("%s, which only a person can accept", o.SignerChange())
	case opts.AcceptSigner == o.NewSigner:
		return nil
	}
	return fault.Hintf(fault.Blockedf("%s", o.SignerChange()),
		"if its publisher confirms that, use --accept-signer %s", o.NewSigner)
}

// warnOfPulledSigner says so if someone else has changed a skill's signer in the lock.
func (o *Outcome) warnOfPulledSigner(old shelf.State) {
	if old.Receipt == nil || old.Locked == nil || old.Receipt.Signer == "" || old.Receipt.Signer == old.Locked.Signer {
		return
	}
	before := signature.Signer(old.Receipt.Signer)
	now := signature.Signer(cmp.Or(old.Locked.Signer, NoSigner))
	o.warnf("the lock has changed its signer from %s to %s", before.Short(), now.Short())
}

// explainBadSignature returns the refusal of a skill whose signature does not hold, and got no yes.
func (m *Manager) explainBadSignature(o *Outcome) error {
	if !m.Actor.IsPerson() {
		return fault.Blockedf("%w, which only a person can accept", o.Signature.Err())
	}
	return fault.Hintf(o.Signature.Err(), "to take it anyway, answer in a terminal or give --yes")
}
