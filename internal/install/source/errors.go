package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/gate/policy"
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
	for _, plugin := range e.Source.Plugins {
		names = append(names, plugin.Name)
	}
	slices.Sort(names)
	hints := []string{suggestOrList(e.Name, slices.Compact(names))}
	for _, unread := range e.Source.Submodules[:min(len(e.Source.Submodules), 3)] {
		hints = append(hints, unread.Reason)
	}
	hint := strings.Join(hints, "; ")
	return fmt.Sprintf("%s has no skill named %.80q%s", Redact(e.Source.Spec.String()), e.Name, hint)
}

// FaultKind implements [fault.Error].
func (e *NoSkillError) FaultKind() fault.Kind { return fault.NotFound }

// suggestOrList ends the message for a name that is not among some names.
func suggestOrList(name string, names []string) string {
	hint := text.Suggest(text.Nearest(skill.Slug(name), slices.Values(names), 3))
	if hint == "" && len(names) > 0 {
		hint = "; it has " + text.Shorten(strings.Join(names, ", "), 300)
	}
	return hint
}

// A NoPluginError means that a source has no plugin with the requested name.
type NoPluginError struct {
	Name   string
	Source *Source
	// Withdrawn says that the marketplace names the plugin as one that it has removed.
	Withdrawn bool
}

func (e *NoPluginError) Error() string {
	where := Redact(e.Source.Spec.String())
	if e.Withdrawn {
		return fmt.Sprintf("%s has withdrawn the plugin %.80q", where, e.Name)
	}

	var names []string
	for _, plugin := range e.Source.Plugins {
		names = append(names, plugin.Name)
	}
	return fmt.Sprintf("%s has no plugin named %.80q%s", where, e.Name, suggestOrList(e.Name, names))
}

// FaultKind implements [fault.Error].
func (e *NoPluginError) FaultKind() fault.Kind { return fault.NotFound }

// A NoMemberError means that a plugin has no skill with the requested name.
type NoMemberError struct {
	Name   string
	Plugin *Plugin
}

func (e *NoMemberError) Error() string {
	var names []string
	for _, member := range e.Plugin.Skills {
		names = append(names, member.Name)
	}
	return fmt.Sprintf("the plugin %s has no skill named %.80q%s", e.Plugin.Name, e.Name, suggestOrList(e.Name, names))
}

// FaultKind implements [fault.Error].
func (e *NoMemberError) FaultKind() fault.Kind { return fault.NotFound }

// An AmbiguousError means that a name could mean several things in a source.
type AmbiguousError struct {
	Name    string
	Choices []Alternative
	// Source is the source as it can be typed, if that is known.
	Source string
}

// An Alternative is one thing that a name could mean.
type Alternative struct {
	Word string // that means only this
	What string
}

func (e *AmbiguousError) Error() string {
	choices := make([]string, len(e.Choices))
	for i, choice := range e.Choices {
		choices[i] = text.ShellWord(choice.Word)
		if choice.What != choice.Word {
			choices[i] += " (" + text.Shorten(choice.What, 200) + ")"
		}
	}
	return fmt.Sprintf("%.80q could mean %s", e.Name, text.List(choices, "or"))
}

// FaultKind implements [fault.Error].
func (e *AmbiguousError) FaultKind() fault.Kind { return fault.Invalid }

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
	if violation, ok := errors.AsType[*policy.Violation](cause); ok {
		return violation // which names the address without credentials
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
