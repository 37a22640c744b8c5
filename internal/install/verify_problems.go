package install

import (
	"errors"
	"path/filepath"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/gate/policy"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/storage/disk"
)

// A Check is one of the things that verify checks.
type Check string

// The checks.
const (
	CheckLock     Check = "lock"     // the files and the patch are those on record
	CheckLinks    Check = "links"    // each client's link leads to the skill
	CheckPolicy   Check = "policy"   // every knack.yaml can be read, and admits the skill
	CheckScan     Check = "scan"     // the skill is not dangerous, or somebody has accepted it
	CheckReadable Check = "readable" // what is to be checked can be read

	CheckSignature Check = "signature" // the source's files are signed as their record says
)

// A CheckFailure is one check that a skill has failed, and the place to look at.
type CheckFailure struct {
	Check   Check  `json:"check"`
	Message string `json:"message"`
	Rule    string `json:"rule,omitempty"` // of a knack.yaml
	File    string `json:"file"`
	Line    int    `json:"line"`
}

// problemOf places an error at the rule that it names, or else at the start of a skill or file.
func problemOf(check Check, path string, err error) CheckFailure {
	problem := CheckFailure{Check: check, Message: source.Redact(err.Error()), File: path, Line: 1}
	if document := filepath.Join(path, layout.Entry); disk.Exists(document) {
		problem.File = document
	}

	if violation, ok := errors.AsType[*policy.Violation](err); ok {
		problem.Check = CheckPolicy
		problem.Rule = violation.Rule
		problem.File, problem.Line = violation.File, violation.Line
	}
	if damaged, ok := errors.AsType[*policy.DamagedError](err); ok {
		problem.Check = CheckPolicy
		problem.File, problem.Line = damaged.File, damaged.Line
	}
	return problem
}

// addProblem fails an outcome. One that has failed already keeps its status, and gives both reasons.
func (o *Outcome) addProblem(status Status, check Check, err error) {
	problem := problemOf(check, o.Path, err)
	o.Problems = append(o.Problems, problem)
	if o.Error == "" {
		o.fail(status, err)
		return
	}
	o.Error += "; also, " + problem.Message
}

// listProblems spells out what the comparison with the skill's records has found.
func (o *Outcome) listProblems() {
	if o.cause != nil {
		problem := problemOf(CheckLock, o.Path, o.cause)
		if len(o.Changes) > 0 && disk.Exists(filepath.Join(o.Path, o.Changes[0].Path)) {
			problem.File = filepath.Join(o.Path, o.Changes[0].Path)
		}
		if o.Status == Unverified && problem.Check == CheckLock {
			problem.Check = CheckSignature
		}
		o.Problems = append(o.Problems, problem)
	}
	if o.Status == Withheld {
		o.Problems = append(o.Problems, problemOf(CheckScan, o.Path, errors.New(o.Error)))
	}
	for _, link := range o.Links {
		if link.Error != "" {
			problem := CheckFailure{Check: CheckLinks, Message: link.Error, File: link.Path, Line: 1}
			o.Problems = append(o.Problems, problem)
		}
	}
}
