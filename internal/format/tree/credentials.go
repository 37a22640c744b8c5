package tree

import (
	"fmt"
	"strings"

	"github.com/knack/knack/internal/format/secret"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A CredentialError says where files that were about to be shipped hold credentials, and never what those are.
type CredentialError struct {
	Found []FileCredential
}

// A FileCredential is a credential in one of a skill's files.
type FileCredential struct {
	Path string
	secret.Credential
}

func (e *CredentialError) Error() string {
	var places []string
	for _, found := range e.Found {
		places = append(places, fmt.Sprintf("%s:%d (%s)", text.Line(found.Path), found.Line, found.Kind))
	}
	return fmt.Sprintf("the skill would take a credential along, at %s; read it from an environment variable, "+
		"or list the file in .gitignore, or if the key is meant to be public, put %s on its line",
		text.ShortList(places, mostNamed), secret.AllowMark)
}

// FaultKind says that the content is not acceptable.
func (e *CredentialError) FaultKind() fault.Kind { return fault.Invalid }

// CredentialsIn returns the real-looking credentials in a file. A binary file has none.
func CredentialsIn(data []byte) []secret.Credential {
	// Credentials are ASCII, so they show in a file whose other characters do not decode.
	content, _ := text.Decode(data)
	if strings.Count(content[:min(len(content), binarySample)], "\x00") > 1 {
		return nil
	}
	return secret.Credentials(content)
}

// CheckCredentials returns a [*CredentialError] if a file holds a real-looking credential.
func (t *Tree) CheckCredentials() error {
	var found []FileCredential
	for _, f := range t.AsFolder().Files {
		for _, credential := range CredentialsIn(f.Content) {
			found = append(found, FileCredential{Path: f.Path, Credential: credential})
		}
	}

	if len(found) > 0 {
		return &CredentialError{Found: found}
	}
	return nil
}
