package signature

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
)

const (
	statementType = "https://in-toto.io/Statement/v1"
	predicateType = "https://model_signing/signature/v1.0"
	wholeFiles    = "files"
	algorithm     = "sha256"
)

// gitPaths are left out at the top of every skill, whether or not its statement lists them.
var gitPaths = []string{".git", ".gitattributes", ".github", ".gitignore"}

// A statement is what is signed.
type statement struct {
	Type          string    `json:"_type"`
	Subjects      []subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     predicate `json:"predicate"`

	signedSums sums
}

type subject struct {
	Name   string            `json:"name"`
	Digest map[string]string `json:"digest"`
}

type predicate struct {
	Serialization serialization `json:"serialization"`
	Resources     []resource    `json:"resources"`
}

type serialization struct {
	Method        string   `json:"method"`
	HashType      string   `json:"hash_type"`
	AllowSymlinks bool     `json:"allow_symlinks"`
	IgnorePaths   []string `json:"ignore_paths,omitempty"`
}

type resource struct {
	Name      string `json:"name"`
	Algorithm string `json:"algorithm"`
	Digest    string `json:"digest"`
}

// sums are the SHA-256 of files in hex, by path. What cannot be hashed, such as a link, has "".
type sums map[string]string

// newStatement lists files, apart from those that every signature leaves out.
func newStatement(name string, files sums) *statement {
	s := &statement{Type: statementType, PredicateType: predicateType}
	s.Predicate.Serialization = serialization{Method: wholeFiles, HashType: algorithm, IgnorePaths: gitPaths}

	// The format sorts by path segment, so "a/b" comes before "a.md".
	bySegment := func(a, b string) int { return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/")) }
	for _, file := range slices.SortedFunc(maps.Keys(files), bySegment) {
		if !s.ignores(file) {
			listed := resource{Name: file, Algorithm: algorithm, Digest: files[file]}
			s.Predicate.Resources = append(s.Predicate.Resources, listed)
		}
	}
	s.Subjects = []subject{{Name: name, Digest: map[string]string{algorithm: s.rootDigest()}}}
	return s
}

func decodeStatement(payload []byte) (*statement, error) {
	s := &statement{signedSums: sums{}}
	if err := json.Unmarshal(payload, s); err != nil {
		return nil, fmt.Errorf("its statement is damaged: %w", err)
	}

	how := s.Predicate.Serialization
	switch {
	case s.Type != statementType:
		return nil, errors.New("it holds no in-toto statement")
	case s.PredicateType != predicateType:
		return nil, fmt.Errorf("%w a statement of the type %.80q", errUnsupported, s.PredicateType)
	case how.Method != wholeFiles || how.HashType != algorithm:
		return nil, fmt.Errorf("%w %.20q that are hashed with %.20q", errUnsupported, how.Method, how.HashType)
	}

	for _, listed := range s.Predicate.Resources {
		sum, err := hex.DecodeString(listed.Digest)
		if err != nil || len(sum) != sha256.Size || listed.Algorithm != algorithm {
			return nil, fmt.Errorf("it lists %.200q without a SHA-256", listed.Name)
		}
		if !fs.ValidPath(listed.Name) || s.lists(listed.Name) {
			return nil, fmt.Errorf("it lists %.200q twice, or outside the skill", listed.Name)
		}
		s.signedSums[listed.Name] = hex.EncodeToString(sum)
	}
	if len(s.Subjects) != 1 || s.Subjects[0].Digest[algorithm] != s.rootDigest() {
		return nil, errors.New("its subject's digest is not that of the files that it lists")
	}
	return s, nil
}

// rootDigest returns the SHA-256 of the listed digests, joined as bytes in their order.
func (s *statement) rootDigest() string {
	root := sha256.New()
	for _, listed := range s.Predicate.Resources {
		sum, _ := hex.DecodeString(listed.Digest) // both makers of a statement have seen to that
		root.Write(sum)
	}
	return hex.EncodeToString(root.Sum(nil))
}

func (s *statement) lists(file string) bool { return s.signedSums[file] != "" }

// ignores reports whether the format lets a file be there unlisted. The skill's own document never may, since a
// signature without it would vouch for nothing.
func (s *statement) ignores(file string) bool {
	if layout.IsEntry(file) {
		return false
	}
	covers := func(ignored string) bool {
		ignored = path.Clean(ignored)
		return file == ignored || strings.HasPrefix(file, ignored+"/")
	}
	return file == FileName || slices.ContainsFunc(gitPaths, covers) ||
		slices.ContainsFunc(s.Predicate.Serialization.IgnorePaths, covers)
}
