package signature

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A State says how a skill's files stand to their signature. It says nothing of who signed.
type State string

// The states.
const (
	Intact      State = "intact"      // the files are those that were signed
	Altered     State = "altered"     // the signature is good, but the files differ
	Invalid     State = "invalid"     // the signature is damaged or forged
	Unsupported State = "unsupported" // it is of a kind that knack cannot check
	Unsigned    State = "unsigned"
)

// shownPaths is how many files of each kind a message names.
const shownPaths = 20

// A Check is what was found out about one skill's signature.
type Check struct {
	State State `json:"state" enum:"intact,altered,invalid,unsupported,unsigned"`
	// Reason says why the signature is invalid or unsupported.
	Reason string `json:"reason,omitempty"`

	// Signer is set if the signature is good. Subject is what its certificate claims.
	Signer  Signer `json:"signer,omitempty"`
	Subject string `json:"subject,omitempty"`
	// Confirmed says that the signer is one that was asked for, by a key or certificate from elsewhere.
	Confirmed bool `json:"confirmed,omitempty"`

	Changed []string `json:"changed,omitempty"`
	Missing []string `json:"missing,omitempty"`
	Added   []string `json:"added,omitempty"`
	// Ignored are there, and the format lets them be there unsigned.
	Ignored []string `json:"ignored,omitempty"`

	signed     *signed
	identities []Signer
}

// OfTree checks a skill's files as knack takes them from a source. What knack leaves behind, such as .DS_Store or
// .env, is not missed even if it was signed.
func OfTree(files *tree.Tree) *Check {
	file, isSigned := files.Find(FileName)
	if !isSigned {
		return &Check{State: Unsigned}
	}
	c := ofBundle(file.Content)
	if c.signed == nil {
		return c
	}

	found := sumsOf(files)
	for name, sum := range c.signed.statement.signedSums {
		if _, isThere := found[name]; !isThere && isLeftBehind(name) {
			found[name] = sum
		}
	}
	c.compare(found)
	return c
}

// isLeftBehind reports whether a file of that name can be in a source, and yet not be installed.
func isLeftBehind(name string) bool {
	isLitter := slices.ContainsFunc(strings.Split(name, "/"), layout.IsLitter)
	return isLitter || private.ByName(name, false) != "" || path.Base(name) == ".gitignore"
}

func sumsOf(files *tree.Tree) sums {
	all := sums{}
	for _, file := range files.Files {
		switch {
		case file.Mode.IsRegular():
			sum := sha256.Sum256(file.Content)
			all[file.Path] = hex.EncodeToString(sum[:])
		case !file.Mode.IsDir():
			all[file.Path] = ""
		}
	}
	return all
}

// ofBundle checks a signature by itself. If that is good, the caller goes on to compare the files.
func ofBundle(data []byte) *Check {
	s, err := open(data)
	if errors.Is(err, errUnsupported) {
		return &Check{State: Unsupported, Reason: err.Error()}
	}
	if err != nil {
		return &Check{State: Invalid, Reason: err.Error()}
	}

	c := &Check{signed: s, identities: s.identities()}
	c.Signer = c.identities[len(c.identities)-1]
	if s.leaf != nil {
		c.Subject = text.Line(s.leaf.Subject.String())
	}
	return c
}

func (c *Check) compare(found sums) {
	listed := c.signed.statement
	for _, name := range slices.Sorted(maps.Keys(found)) {
		switch {
		case name == FileName || listed.lists(name):
		case listed.ignores(name):
			c.Ignored = append(c.Ignored, name)
		default:
			c.Added = append(c.Added, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(listed.signedSums)) {
		sum, isThere := found[name]
		if !isThere {
			c.Missing = append(c.Missing, name)
		} else if sum != listed.signedSums[name] {
			c.Changed = append(c.Changed, name)
		}
	}

	c.State = Intact
	if len(c.Differing()) > 0 {
		c.State = Altered
	}
}

// Differing returns the changed, missing and added files together, sorted.
func (c *Check) Differing() []string {
	return slices.Sorted(slices.Values(slices.Concat(c.Changed, c.Missing, c.Added)))
}

// IsBy reports whether the signature is good and that signer's, whatever has become of the files. A certificate that
// the bundle carries counts only if the chain from the signing key leads to it.
func (c *Check) IsBy(signer Signer) bool { return slices.Contains(c.identities, signer) }

// Require fails unless the files are exactly what one of the signers has signed. It notes if the signer is theirs.
func (c *Check) Require(signers *Signers) error {
	if c.signed == nil {
		return c.Err()
	}
	c.Confirmed = signers.include(c.signed, c.identities)
	if !c.Confirmed {
		return fault.Blockedf("it has another signer, %s", c.Signer.Short())
	}
	return c.Err()
}

// Err says why the state is not Intact, or returns nil.
func (c *Check) Err() error {
	switch c.State {
	case Unsigned:
		return fault.Blockedf("it has no %s", FileName)
	case Invalid:
		return fault.Blockedf("its %s is not valid: %s", FileName, c.Reason)
	case Unsupported:
		return fault.Blockedf("its %s was not checked: %s", FileName, c.Reason)
	case Altered:
		return fault.Blockedf("its files differ from what was signed (%s)", c.describeDifferences())
	}
	return nil
}

func (c *Check) describeDifferences() string {
	var parts []string
	add := func(how string, names []string) {
		if len(names) > 0 {
			parts = append(parts, how+": "+text.Line(text.ShortList(names, shownPaths)))
		}
	}
	add("changed", c.Changed)
	add("missing", c.Missing)
	add("added", c.Added)
	return strings.Join(parts, "; ")
}
