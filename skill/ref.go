package skill

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// A Scope says whose skill it is. It is part of a reference's identity, and
// gives no right to read anything.
type Scope string

// The scopes, from the highest precedence down.
const (
	ScopeAdmin  Scope = "admin"
	ScopeRepo   Scope = "repo"
	ScopeUser   Scope = "user"
	ScopeSystem Scope = "system"
)

// A Ref identifies a skill's exact content on any machine. It is immutable and
// comparable, and the zero Ref is invalid. Its JSON form has these fields and no others:
//
//	{"skillId":"pdf","scope":"repo","digest":{"algorithm":"sha-256","value":"<64 hex digits>"}}
type Ref struct {
	id     string
	scope  Scope
	digest Digest
}

var errEmptyRef = errors.New("a reference is empty; make it with NewRef")

// NewRef makes a reference. The id is 1 to 255 printable ASCII characters,
// without spaces; [ID] gives the one for a skill's name.
func NewRef(id string, scope Scope, digest Digest) (Ref, error) {
	if err := checkID(id); err != nil {
		return Ref{}, err
	}
	if !slices.Contains([]Scope{ScopeAdmin, ScopeRepo, ScopeUser, ScopeSystem}, scope) {
		return Ref{}, fmt.Errorf("the scope %.40q is not admin, repo, user or system", scope)
	}
	return Ref{id: id, scope: scope, digest: digest}, nil
}

// ID returns the portable id of a name: its slug, percent-encoded outside ASCII. If that
// is over 255 characters, it is "~" and the SHA-256 of the slug in hex.
func ID(name string) string {
	slug := Slug(name)
	if id := url.PathEscape(slug); len(id) <= maxID {
		return id
	}
	return fmt.Sprintf("~%x", sha256.Sum256([]byte(slug)))
}

const maxID = 255

func checkID(id string) error {
	isForbidden := func(r rune) bool { return r < '!' || r > '~' }
	if id == "" || len(id) > maxID || strings.ContainsFunc(id, isForbidden) {
		return fmt.Errorf("the skill id %.80q is not 1 to 255 printable ASCII characters without spaces", id)
	}
	return nil
}

// ID returns the skill's id, which is opaque.
func (r Ref) ID() string { return r.id }

// Scope returns the skill's scope.
func (r Ref) Scope() Scope { return r.scope }

// Digest returns the digest of the skill's content.
func (r Ref) Digest() Digest { return r.digest }

// String returns the reference's identity, "scope:id".
func (r Ref) String() string { return string(r.scope) + ":" + r.id }

// CheckRefs refuses a list in which a reference is empty, or two have the same
// scope and id. One id in two scopes is allowed.
func CheckRefs(refs []Ref) error {
	seen := make(map[string]bool, len(refs))
	for _, r := range refs {
		if r == (Ref{}) {
			return errEmptyRef
		}
		if seen[r.String()] {
			return fmt.Errorf("duplicate skill identity %s: references must be unique; "+
				"rename or disable one, or give it another scope", r)
		}
		seen[r.String()] = true
	}
	return nil
}
