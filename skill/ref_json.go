package skill

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/knack/knack/internal/text"
)

// MarshalJSON writes the form that [Ref] shows.
func (r Ref) MarshalJSON() ([]byte, error) {
	return marshalCandidate(Candidate{Ref: r})
}

// UnmarshalJSON refuses any field but skillId, scope and digest, in exactly that spelling.
func (r *Ref) UnmarshalJSON(data []byte) error {
	c, err := unmarshalCandidate(data, refShape)
	*r = c.Ref
	return err
}

// MarshalJSON writes the reference's three fields and localPath.
func (c Candidate) MarshalJSON() ([]byte, error) {
	return marshalCandidate(c)
}

// UnmarshalJSON refuses any field but the reference's three and localPath.
func (c *Candidate) UnmarshalJSON(data []byte) error {
	decoded, err := unmarshalCandidate(data, candidateShape)
	*c = decoded
	if err != nil {
		return err
	}
	return c.check()
}

const digestAlgorithm = "sha-256"

// candidateJSON is the JSON form of a Candidate, and without the path of a Ref.
type candidateJSON struct {
	SkillID   string     `json:"skillId"`
	Scope     Scope      `json:"scope"`
	Digest    digestJSON `json:"digest"`
	LocalPath string     `json:"localPath,omitempty"`
}

type digestJSON struct {
	Algorithm string `json:"algorithm"`
	Value     string `json:"value"`
}

func marshalCandidate(c Candidate) ([]byte, error) {
	if c.Ref == (Ref{}) {
		return nil, errEmptyRef
	}
	return json.Marshal(candidateJSON{
		SkillID:   c.Ref.id,
		Scope:     c.Ref.scope,
		Digest:    digestJSON{Algorithm: digestAlgorithm, Value: c.Ref.digest.Hex()},
		LocalPath: c.LocalPath,
	})
}

func unmarshalCandidate(data []byte, shape objectShape) (Candidate, error) {
	fields, err := shape.read(data)
	if err != nil {
		return Candidate{}, err
	}
	if _, err := digestShape.read(fields["digest"]); err != nil {
		return Candidate{}, err
	}

	var decoded candidateJSON
	if err := json.Unmarshal(data, &decoded); err != nil {
		return Candidate{}, fmt.Errorf("the values of %s are strings: %w", shape.name, err)
	}
	digest, err := ParseDigest(digestPrefix + decoded.Digest.Value)
	if err != nil || decoded.Digest.Algorithm != digestAlgorithm {
		return Candidate{}, fmt.Errorf("the digest of %.80q is not SHA-256: "+
			"give the algorithm %q and 64 lower-case hex digits", decoded.SkillID, digestAlgorithm)
	}

	ref, err := NewRef(decoded.SkillID, decoded.Scope, digest)
	if err != nil {
		return Candidate{}, err
	}
	return Candidate{Ref: ref, LocalPath: decoded.LocalPath}, nil
}

// An objectShape is a closed JSON object: one that has exactly these keys, each once.
// Decoding into a struct would let other letter cases and repeats through.
type objectShape struct {
	name string // for errors
	keys []string
}

var (
	refShape       = objectShape{name: "a closed portable reference", keys: []string{"skillId", "scope", "digest"}}
	candidateShape = objectShape{name: "a closed candidate", keys: []string{"skillId", "scope", "digest", "localPath"}}
	digestShape    = objectShape{name: "a closed portable SHA-256 digest", keys: []string{"algorithm", "value"}}
)

// read returns the fields of an object, and fails if the object has another shape.
func (s objectShape) read(data []byte) (map[string]json.RawMessage, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if first, err := decoder.Token(); err != nil || first != json.Delim('{') {
		return nil, s.mismatch("this is not an object")
	}

	fields := map[string]json.RawMessage{}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		key, _ := token.(string)
		if _, repeated := fields[key]; repeated || !slices.Contains(s.keys, key) {
			return nil, s.mismatch(fmt.Sprintf("this also has %.40q", key))
		}

		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		fields[key] = value
	}

	for _, key := range s.keys {
		if fields[key] == nil {
			return nil, s.mismatch("this lacks " + key)
		}
	}
	return fields, nil
}

func (s objectShape) mismatch(reason string) error {
	return fmt.Errorf("%s has exactly %s, but %s", s.name, text.List(s.keys, "and"), reason)
}
