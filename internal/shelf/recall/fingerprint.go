package recall

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/skill"
)

// shortProcedure is the length, in characters, below which two authors may write the same text by chance.
const shortProcedure = 80

// A Fingerprint stands for one version of a skill, whatever its name, line ends and files' modes.
type Fingerprint struct {
	Digest    string            `json:"digest"`
	Procedure string            `json:"procedure,omitempty"` // "" if only the digest is known
	Files     map[string]string `json:"files,omitempty"`     // a hash of each file but the document, by path
	Whole     string            `json:"whole,omitempty"`     // a hash of all but the name
}

// ProcedureOf returns a hash of a skill's procedure. If that is short, the hash covers the description too.
func ProcedureOf(s *skill.Skill) string {
	procedure := strings.TrimSpace(s.Body)
	if utf8.RuneCountInString(procedure) < shortProcedure {
		procedure += "\x00" + s.Description
	}
	return hash([]byte(procedure))
}

// FingerprintOf returns the fingerprint of a skill's files.
func FingerprintOf(files *tree.Tree, limits skill.Limits) (Fingerprint, error) {
	opened, err := files.Open("skill", limits)
	if err != nil {
		return Fingerprint{}, err
	}

	f := Fingerprint{Digest: files.Digest().String(), Procedure: ProcedureOf(opened), Files: map[string]string{}}
	whole := fmt.Appendf(nil, "%s\n%s\n", f.Procedure, namelessHeader(opened))
	for _, file := range files.AsFolder().Files {
		if !file.Mode.IsRegular() || layout.IsEntry(file.Path) {
			continue
		}
		f.Files[file.Path] = hash(plainText(file.Content))
		whole = fmt.Appendf(whole, "%s %+q\n", f.Files[file.Path], file.Path)
	}
	f.Whole = hash(whole)
	return f, nil
}

// namelessHeader returns the fields of a skill's header but its name, in a fixed order.
func namelessHeader(s *skill.Skill) []byte {
	fields := map[string]json.RawMessage{}
	_ = json.Unmarshal(s.Header(), &fields) // a document need not have a header
	delete(fields, "name")

	header, _ := json.Marshal(fields) // the fields were JSON
	return header
}

// plainText undoes what an editor or a checkout on Windows does to a file.
func plainText(content []byte) []byte {
	content = bytes.TrimPrefix(content, []byte("\uFEFF"))
	return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// changesFileOf reports whether a file that both versions have differs between them.
func (f Fingerprint) changesFileOf(other Fingerprint) bool {
	for path, sum := range f.Files {
		if theirs, isShared := other.Files[path]; isShared && theirs != sum {
			return true
		}
	}
	return false
}
