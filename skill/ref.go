package skill

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/knack/knack/internal/text"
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
// comparable, and the zero Ref is invalid. Its JSON form is closed:
//
//	{"skillId":"pdf","scope":"repo","digest":{"algorithm":"sha-256","value":"<64 hex digits>"}}
type Ref struct {
	id     string
	scope  Scope
	digest Digest
}

// NewRef makes a reference. The id is 1 to 255 printable ASCII characters,
// without spaces; [ID] gives the one for a skill's name.
func NewRef(id string, scope Scope, digest Digest) (Ref, error) {
	if err := checkID(id); err != nil {
		return Ref{}, err
	}
	if !slices.Contains([]Scope{ScopeAdmin, ScopeRepo, ScopeUser, ScopeSystem}, scope) {
		return Ref{}, fmt.Errorf("the scope %.40q is not admin, repo, user or system", scope)
	}
	return Ref{id, scope, digest}, nil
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
	if id == "" || len(id) > maxID || strings.ContainsFunc(id, func(r rune) bool { return r < '!' || r > '~' }) {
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

const algorithm = "sha-256"

// wireRef is the JSON form of a Ref, and with a path of a Candidate.
type wireRef struct {
	SkillID string `json:"skillId"`
	Scope   Scope  `json:"scope"`
	Digest  struct {
		Algorithm string `json:"algorithm"`
		Value     string `json:"value"`
	} `json:"digest"`
	LocalPath string `json:"localPath,omitempty"`
}

func (r Ref) marshal(localPath string) ([]byte, error) {
	if r == (Ref{}) {
		return nil, errEmptyRef
	}
	w := wireRef{SkillID: r.id, Scope: r.scope, LocalPath: localPath}
	w.Digest.Algorithm, w.Digest.Value = algorithm, r.digest.Hex()
	return json.Marshal(w)
}

var errEmptyRef = errors.New("a reference is empty; make it with NewRef")

// MarshalJSON writes the closed form.
func (r Ref) MarshalJSON() ([]byte, error) { return r.marshal("") }

// UnmarshalJSON refuses any field but the three, in any other spelling too.
func (r *Ref) UnmarshalJSON(data []byte) (err error) {
	*r, _, err = unmarshalRef(data, "a closed portable reference", "skillId", "scope", "digest")
	return err
}

func unmarshalRef(data []byte, shape string, keys ...string) (Ref, string, error) {
	fields, err := closedObject(data, shape, keys...)
	if err != nil {
		return Ref{}, "", err
	}
	if _, err := closedObject(fields["digest"], "a closed portable SHA-256 digest", "algorithm", "value"); err != nil {
		return Ref{}, "", err
	}
	var w wireRef
	if err := json.Unmarshal(data, &w); err != nil {
		return Ref{}, "", fmt.Errorf("the values of %s are strings: %w", shape, err)
	}
	digest, err := ParseDigest(digestPrefix + w.Digest.Value)
	if err != nil || w.Digest.Algorithm != algorithm {
		return Ref{}, "", fmt.Errorf("the digest of %.80q is not SHA-256: give the algorithm %q and 64 lower-case hex digits", w.SkillID, algorithm)
	}
	ref, err := NewRef(w.SkillID, w.Scope, digest)
	return ref, w.LocalPath, err
}

// closedObject reads an object that has exactly these keys, each once.
// Decoding into a struct would let other cases and repeats through.
func closedObject(data []byte, shape string, keys ...string) (map[string]json.RawMessage, error) {
	refuse := func(why string) (map[string]json.RawMessage, error) {
		return nil, fmt.Errorf("%s has exactly %s, but %s", shape, text.List(keys, "and"), why)
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	if open, err := dec.Token(); err != nil || open != json.Delim('{') {
		return refuse("this is not an object")
	}
	fields := map[string]json.RawMessage{}
	for dec.More() {
		token, err := dec.Token()
		if err != nil {
			return nil, err
		}
		key, _ := token.(string)
		if _, again := fields[key]; again || !slices.Contains(keys, key) {
			return refuse(fmt.Sprintf("this also has %.40q", key))
		}
		var value json.RawMessage
		if err := dec.Decode(&value); err != nil {
			return nil, err
		}
		fields[key] = value
	}
	for _, key := range keys {
		if fields[key] == nil {
			return refuse("this lacks " + key)
		}
	}
	return fields, nil
}

// CheckRefs refuses a list in which a reference is empty, or two have the same
// scope and id. One id in two scopes is allowed.
func CheckRefs(refs []Ref) error {
	seen := make(map[string]bool, len(refs))
	for _, r := range refs {
		if r == (Ref{}) {
			return errEmptyRef
		}
		if seen[r.String()] {
			return fmt.Errorf("duplicate skill identity %s: references must be unique; rename or disable one, or give it another scope", r)
		}
		seen[r.String()] = true
	}
	return nil
}
