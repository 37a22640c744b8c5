// Package policy reads knack.yaml, in which a team or a person limits where skills may come from, which scans
// pass, and who must have signed them.
//
// Several files can apply at once. Each is asked by itself and all must agree, so a file can only tighten what
// another says. The gate enforces the answers, and no consent overrides them.
package policy

import (
	"fmt"
	"slices"

	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
)

// FileName is the name of a policy, in a project and in knack's home.
const FileName = "knack.yaml"

// The rules, as they are spelled in the file.
const (
	RuleAllow   = "sources.allow"
	RuleDeny    = "sources.deny"
	RuleScan    = "scan.fail_on"
	RuleSigners = "signers"
)

// A Policy is one file.
type Policy struct {
	File string

	// Allow is nil if the file allows every source, and empty if it allows none.
	Allow []Pattern
	Deny  []Pattern
	// FailOn is the mildest verdict that is refused, or "" if the file does not say.
	FailOn  scan.Verdict
	Signers []Signers
	Taps    []Tap

	allowLine  int
	failOnLine int
}

// Signers is one entry of a file's signers.
type Signers struct {
	// Sources is nil if the entry is for every source.
	Sources []Pattern
	// PEMs are the full paths of files with public keys or root certificates.
	PEMs []string
	Line int
}

// A Tap is a source whose skills can be installed by name.
type Tap struct {
	Name string
	// Source is as it was written. A relative path starts at the policy's folder.
	Source string
}

// A Set is the policies that apply to one place, the outermost first. The empty set allows everything.
type Set []*Policy

// A Violation is what a rule refuses.
type Violation struct {
	File string
	Line int
	Rule string
	// Reason says what is wrong, without naming the file or the rule.
	Reason string
}

func (v *Violation) Error() string {
	return fmt.Sprintf("the policy refuses it: %s (%s in %s:%d)", v.Reason, v.Rule, text.Line(v.File), v.Line)
}

// FaultKind implements [fault.Error].
func (v *Violation) FaultKind() fault.Kind { return fault.Forbidden }

// HasSourceRules reports whether any policy limits sources.
func (s Set) HasSourceRules() bool { return slices.ContainsFunc(s, (*Policy).hasSourceRules) }

func (p *Policy) hasSourceRules() bool { return p.Allow != nil || len(p.Deny) > 0 }

// CheckSource returns a [*Violation] unless a skill may come from an address.
func (s Set) CheckSource(a Address) error {
	return s.check(a, func(p Pattern) bool { return p.admits(a, false) })
}

// CheckFetch is [Set.CheckSource] for a source whose skills are not known yet. It lets a source pass of which
// only some folders are allowed.
func (s Set) CheckFetch(a Address) error {
	return s.check(a, func(p Pattern) bool { return p.admits(a, true) })
}

// CheckNotDenied applies only the deny lists. It is for an address to which an allowed server hands a download.
func (s Set) CheckNotDenied(a Address) error {
	for _, p := range s {
		for _, pattern := range p.Deny {
			if pattern.covers(a) {
				reason := fmt.Sprintf("%s matches %q", a, pattern.Text)
				return &Violation{File: p.File, Line: pattern.Line, Rule: RuleDeny, Reason: reason}
			}
		}
	}
	return nil
}

func (s Set) check(a Address, admits func(Pattern) bool) error {
	if err := s.CheckNotDenied(a); err != nil {
		return err
	}

	for _, p := range s {
		if a.ambiguous && len(p.Deny) > 0 {
			reason := fmt.Sprintf("servers differ on where %s leads, so give its plain address", a)
			return &Violation{File: p.File, Line: p.Deny[0].Line, Rule: RuleDeny, Reason: reason}
		}
		if p.Allow != nil && !slices.ContainsFunc(p.Allow, admits) {
			reason := fmt.Sprintf("%s is not among the allowed sources", a)
			return &Violation{File: p.File, Line: p.allowLine, Rule: RuleAllow, Reason: reason}
		}
	}
	return nil
}

// HasScanRule reports whether any policy says which verdict fails.
func (s Set) HasScanRule() bool {
	return slices.ContainsFunc(s, func(p *Policy) bool { return p.FailOn != "" })
}

// CheckVerdict returns a [*Violation] unless a skill may have a verdict.
func (s Set) CheckVerdict(verdict scan.Verdict) error {
	for _, p := range s {
		if p.FailOn != "" && verdict.AtLeast(p.FailOn) {
			reason := fmt.Sprintf("the scan's verdict is %s, and it must be milder than %s", verdict, p.FailOn)
			return &Violation{File: p.File, Line: p.failOnLine, Rule: RuleScan, Reason: reason}
		}
	}
	return nil
}

// A Requirement is what one policy asks of the signature of a skill. Any one of the PEMs satisfies it.
type Requirement struct {
	File string
	Line int
	PEMs []string
}

// Violation returns the refusal of a skill that does not meet the requirement.
func (r Requirement) Violation(reason string) *Violation {
	return &Violation{File: r.File, Line: r.Line, Rule: RuleSigners, Reason: reason}
}

// RequiredSigners returns a requirement for each policy that has signers for an address. All must be met.
func (s Set) RequiredSigners(a Address) []Requirement {
	var all []Requirement
	for _, p := range s {
		required := Requirement{File: p.File}
		for _, entry := range p.Signers {
			covered := slices.ContainsFunc(entry.Sources, func(pattern Pattern) bool { return pattern.covers(a) })
			if entry.Sources != nil && !covered && !a.ambiguous {
				continue
			}
			if required.PEMs == nil {
				required.Line = entry.Line
			}
			required.PEMs = append(required.PEMs, entry.PEMs...)
		}
		if required.PEMs != nil {
			all = append(all, required)
		}
	}
	return all
}
