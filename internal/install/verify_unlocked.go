package install

import (
	"github.com/knack/knack/internal/format/signature"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
)

// isUnlocked reports whether a skill is in a project, and the lock has neither it nor one that it may be a copy of.
func (s *subject) isUnlocked() bool {
	return s.shelf.Scope == Project && !s.lacksLock && s.record == nil && s.shelf.lock[s.name] == nil
}

// checkUnlockedSignature fails a skill that is in no lock if its files belie its signature, or if another installer
// took it from a source for which a policy requires a signer. No record can excuse a difference here.
func (s *subject) checkUnlockedSignature(o *Outcome) {
	check := &signature.Check{State: signature.Unsigned}
	if disk.IsDir(s.path) { // a loose file has no place for a signature
		var err error
		check, err = signature.OfFolder(s.path)
		if err != nil {
			o.addProblem(Failed, CheckReadable, err)
			return
		}
		o.noteSignature(check)
	}

	if s.foreign != nil {
		if err := s.policies.CheckSignature(s.foreign.source.Address(), check); err != nil {
			o.addProblem(Unverified, CheckPolicy, err)
			return
		}
	}
	if check.State == signature.Altered || check.State == signature.Invalid {
		hinted := fault.Hintf(check.Err(), "install it with knack, sign it again, or delete its %s", signature.FileName)
		o.addProblem(Unverified, CheckSignature, hinted)
	}
}
