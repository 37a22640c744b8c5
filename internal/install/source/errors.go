package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// ErrEmpty means that a source could be read, but has no skill to install.
var ErrEmpty = errors.New("it holds no skill; a skill is a folder with a " + layout.Entry)

// A NoSkillError means that a source has no skill with the requested name.
type NoSkillError struct {
	Name   string
	Source *Source
}

func (e *NoSkillError) Error() string {
	names := e.Source.Names()
	similar := text.Nearest(skill.Slug(e.Name), slices.Values(names), 3)
	hint := text.Suggest(similar)
	if hint == "" {
		hint = "; it has " + text.Shorten(strings.Join(names, ", "), 300)
	}
	for _, unread := range e.Source.Submodules[:min(len(e.Source.Submodules), 3)] {
		hint += "; " + unread.Reason
	}
	return fmt.Sprintf("%s has no skill named %.80q%s", Redact(e.Source.Spec.String()), e.Name, hint)
}

// FaultKind implements [fault.Error].
func (e *NoSkillError) FaultKind() fault.Kind { return fault.NotFound }

// A fetchError is a failed fetch. It does not wrap its cause, whose text may hold a password.
type fetchError struct {
	message string
	kind    error // the one of fetchErrorKinds that the cause was, or nil
}

// fetchErrorKinds are the causes that a fetchError can be told by.
var fetchErrorKinds = []error{ErrEmpty, ErrNoVersion, ErrSubmodule, ErrLFS}

func (e *fetchError) Error() string         { return e.message }
func (e *fetchError) Is(target error) bool  { return e.kind != nil && target == e.kind }
func (e *fetchError) FaultKind() fault.Kind { return fault.Invalid }

// fetchFailure turns the cause of a failed fetch into an error that names the source and shows no
// credentials.
func fetchFailure(ctx context.Context, spec Spec, cause error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}

	message := fmt.Sprintf("cannot fetch %s: %v", spec, cause)
	if strings.Contains(spec.Location, "="+redacted) {
		message += "; its address may have held a credential, which was not stored, so install it again with that"
	}
	failure := &fetchError{message: Redact(message)}
	for _, kind := range fetchErrorKinds {
		if errors.Is(cause, kind) {
			failure.kind = kind
		}
	}
	return failure
}
