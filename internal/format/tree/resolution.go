package tree

import (
	"bytes"
	"context"

	"github.com/knack/knack/internal/text/fault"
)

// A Conflict is a file that both sides changed in the same place. A version is nil where its side has no such file.
type Conflict struct {
	Path               string
	Base, Ours, Theirs *File
}

// Marked returns the merge of a text file, with both sides' lines between markers where they conflict.
// It returns nil if either side is not a text file, so that only a choice of side can settle the conflict.
func (c Conflict) Marked(ctx context.Context) ([]byte, error) {
	if !isText(c.Ours) || !isText(c.Theirs) {
		return nil, nil
	}

	texts := Texts{Ours: c.Ours.Content, Theirs: c.Theirs.Content}
	if isText(c.Base) {
		texts.Base = c.Base.Content
	}
	merged, err := MergeText(ctx, texts, Neither)
	return merged.Text, err
}

// A Choice is a way to settle a conflict.
type Choice string

// The choices. In a text file, TakeOurs and TakeTheirs decide only the lines that conflict.
const (
	TakeOurs    Choice = "ours"
	TakeTheirs  Choice = "theirs"
	TakeContent Choice = "content" // a merge that a person has written
	TakeCurrent Choice = "current" // our file as it is, since a person has merged it in place
	TakeNothing Choice = "delete"
)

// A Resolution settles the conflict in one file.
type Resolution struct {
	Path    string
	Take    Choice
	Content []byte // for TakeContent
}

// A MarkersError refuses a merge that still has conflict markers, which an agent would read as instructions.
type MarkersError struct{ Path string }

func (e *MarkersError) Error() string {
	return "the merge of " + e.Path + " still has conflict markers; " +
		"keep the lines that you want, and delete the lines that start with <<<<<<<, ======= and >>>>>>>"
}

// FaultKind implements [fault.Error].
func (e *MarkersError) FaultKind() fault.Kind { return fault.Invalid }

// resolve returns the file that a resolution leaves, or nil if the file is to be deleted.
func (v versions) resolve(ctx context.Context, r Resolution) (*File, error) {
	var resolved *File
	switch r.Take {
	case TakeOurs:
		return v.merge(ctx, Ours)
	case TakeTheirs:
		return v.merge(ctx, Theirs)
	case TakeNothing:
		return nil, nil
	case TakeCurrent:
		resolved = v.ours
	case TakeContent:
		survivor := v.ours
		if survivor == nil {
			survivor = v.theirs
		}
		resolved = new(Plain(r.Path, r.Content, survivor.Executable()))

		// A side that was copied over the merge stays what it was, even if that is a link.
		for _, side := range []*File{v.theirs, v.ours} {
			if side != nil && bytes.Equal(side.Content, r.Content) {
				resolved = side
			}
		}
	default:
		return nil, fault.Invalidf("%q is no way to settle the conflict in %s", r.Take, r.Path)
	}

	// A source may show such markers as an example.
	areTheirs := v.theirs != nil && HasConflictMarkers(v.theirs.Content)
	if resolved != nil && HasConflictMarkers(resolved.Content) && !areTheirs {
		return nil, &MarkersError{Path: r.Path}
	}
	return resolved, nil
}
