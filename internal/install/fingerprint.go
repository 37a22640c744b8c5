package install

import (
	"crypto/sha256"
	"fmt"

	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// ErrChanged refuses a yes that was given to another change than the one that would now be made.
var ErrChanged = fault.Conflictf("the skill or its source has changed since it was shown; look at it again")

// fingerprint identifies all that a change depends on. A digest would not do: it covers neither
// which files are executable, nor where they come from, nor what they replace.
func fingerprint(parts ...string) string {
	return skill.Digest(sha256.Sum256(fmt.Appendf(nil, "%q", parts))).String()
}

// checkShown fails unless the outcome is the one that the person was shown.
func (opts Options) checkShown(o *Outcome) error {
	if opts.Expect != "" && o.Digest != opts.Expect {
		return ErrChanged
	}
	if opts.Fingerprint != "" && o.Fingerprint != opts.Fingerprint {
		return ErrChanged
	}
	if opts.Fingerprints != nil && o.Fingerprint != opts.Fingerprints[o.Name] {
		return ErrChanged
	}
	return nil
}
