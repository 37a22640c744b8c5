package skill

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/knack/knack/internal/text/fault"
)

// A Digest is a SHA-256 sum. Its text form is "sha256:" and 64 hex digits.
type Digest [sha256.Size]byte

const digestPrefix = "sha256:"

// ParseDigest reads a digest's text form.
func ParseDigest(s string) (Digest, error) {
	digits, hasPrefix := strings.CutPrefix(s, digestPrefix)
	sum, err := hex.DecodeString(digits)
	if !hasPrefix || err != nil || len(sum) != sha256.Size || digits != strings.ToLower(digits) {
		return Digest{}, fault.Invalidf("%.80q is not a SHA-256 digest of 64 lower-case hex digits", s)
	}
	return Digest(sum), nil
}

// Hex returns the 64 digits alone.
func (d Digest) Hex() string { return hex.EncodeToString(d[:]) }

// String returns the text form.
func (d Digest) String() string { return digestPrefix + d.Hex() }

// MarshalText writes the text form.
func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads the text form.
func (d *Digest) UnmarshalText(text []byte) error {
	parsed, err := ParseDigest(string(text))
	*d = parsed
	return err
}
