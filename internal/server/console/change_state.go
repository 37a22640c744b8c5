package console

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text"
)

// mostFileFacts bounds the files that a stale form can name. The fingerprint covers the rest.
const mostFileFacts = 100

const statusLabel = "The skill"

var statusWords = map[install.Status]string{
	install.Installed: "It is new",
	install.Replaced:  "It replaces a skill of the same name",
	install.Updated:   "It is a newer version",
	install.Merged:    "It is a newer version, and your edits are kept",
	install.Current:   "It is installed, and up to date",
	install.Conflict:  "It conflicts with your edits",
	install.Gone:      "Its source no longer has it",
	install.Refused:   "It is refused, unless you insist",
}

func describeStatus(status install.Status) string { return cmp.Or(statusWords[status], string(status)) }

// stateOfChange returns what a yes to an install or an update depends on.
func stateOfChange(f *api.Fetched) state {
	s := state{
		{Label: statusLabel, Value: describeStatus(f.Status)},
		{Label: "Source", Value: f.Source},
		{Label: "Executable files", Value: strings.Join(f.Executables, ", ")},
		{Label: "Conflicts", Value: strings.Join(f.Conflicts, ", ")},
		{Label: "Skills that come along", Value: strings.Join(f.Brings, ", ")},
		{Label: "Warnings", Value: strings.Join(f.Warnings, "; ")},
	}
	if f.Status == install.Gone {
		s = append(s, fact{Label: "Checksum of your files", Value: shortDigest(f.Digest)})
	}
	if f.Scan != nil {
		s = append(s, fact{Label: "Scan", Value: string(f.Scan.Verdict)})
	}

	if files := f.NewFiles().AsFolder(); files != nil {
		for _, file := range files.Files[:min(len(files.Files), mostFileFacts)] {
			sum := sha256.Sum256(file.Content)
			content := fmt.Sprintf("%s, checksum %x", text.Size(int64(len(file.Content))), sum[:4])
			s = append(s, fact{Label: "File " + file.Path, Value: content})
		}
	}
	return append(s, fact{Label: "Checksum of the whole change", Value: shortDigest(f.Fingerprint)})
}

// consent returns the person's yes to the preview that the form was part of.
func (r *request) consent() api.Consent {
	return api.Consent{
		Digest:       r.field("digest"),
		Fingerprint:  r.field("fingerprint"),
		Force:        r.checked("force"),
		AcceptSigner: r.field("accept-signer"),
	}
}

// problemOf says why a dry run would fail, or returns "".
func (r *request) problemOf(f *api.Fetched) string {
	if f.Err() == nil {
		return ""
	}
	return r.describe(f.Err())
}

// nothingChanged words the cause for which a form was not carried out.
func nothingChanged(cause error) error { return fmt.Errorf("nothing was changed: %w", cause) }
