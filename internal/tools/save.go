package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A Question asks a person about a proposal. The proposal is stored already, so a question that
// goes unanswered loses nothing.
type Question struct {
	*learn.Proposal
	// Unanswered is the result for the model if nobody answers.
	Unanswered Result
	// Answer decides the proposal, and returns the result for the model.
	Answer func(ctx context.Context, yes bool) (Result, error)
}

type saveArgs struct {
	Name        string   `json:"name" jsonschema:"Lower case with hyphens, such as cut-a-release."`
	Description string   `json:"description,omitempty" jsonschema:"What it does and when to use it. It is all that is seen before loading."`
	Body        string   `json:"body,omitempty" jsonschema:"The whole procedure in Markdown, with no secrets. It may start with a YAML header."`
	Files       fileList `json:"files,omitempty" jsonschema:"Text files to add or replace, such as scripts/build.sh."`
	Old         string   `json:"old,omitempty" jsonschema:"Exact text that stands once in the skill."`
	New         *string  `json:"new,omitempty" jsonschema:"What replaces old."`
	File        string   `json:"file,omitempty" jsonschema:"The file that old is in, if it is not SKILL.md."`
}

var saveSchema = schemaOf[saveArgs]()

// A fileList also reads an object of paths and contents, which models often send.
type fileList []author.PatchFile

func (l *fileList) UnmarshalJSON(data []byte) error {
	var byPath map[string]string
	if json.Unmarshal(data, &byPath) == nil {
		for _, path := range slices.Sorted(maps.Keys(byPath)) {
			*l = append(*l, author.PatchFile{Path: path, Content: byPath[path]})
		}
		return nil
	}

	err := decodeStrictly(data, (*[]author.PatchFile)(l))
	if err != nil {
		return fault.Invalidf("files is a list of objects with path and content")
	}
	return nil
}

func (args saveArgs) patch() (author.Patch, error) {
	if args.Old != "" && args.New == nil {
		return author.Patch{}, fault.Invalidf(`old needs new; to delete the text, give "" as new`)
	}

	patch := author.Patch{
		Name:        args.Name,
		Description: args.Description,
		Body:        args.Body,
		Files:       args.Files,
		Old:         args.Old,
		File:        args.File,
	}
	if args.New != nil {
		patch.New = *args.New
	}
	return patch, nil
}

type saveResult struct {
	Name     string `json:"name"`
	Status   string `json:"status"` // saved or proposed
	Path     string `json:"path"`
	Proposal int64  `json:"proposal,omitempty"`
	Message  string `json:"message"` // the text again, since some clients give a model only the JSON
}

// A saver is behind save_skill, which has no way past the scan or past a person's no.
type saver struct {
	session *Session
	// answerer is the actor as whom whoever answers the tool's question decides the proposal.
	answerer gate.Actor
	// open returns an author with the agent's skills as they are now.
	open func(context.Context) (*learn.Author, error)
}

func (s saver) tool() Tool {
	return Tool{
		Name: SaveSkill,
		Description: "Keep a procedure that worked as a skill, or correct one. For a new skill give name, " +
			"description and body. To correct a skill give its name, old and new. Call it when the user asks " +
			"or agrees; they may be shown the change before it is saved.",
		InputSchema: saveSchema(),
		Call:        typed(s.session.Catalog, s.save),
	}
}

func (s saver) save(ctx context.Context, _ *catalog.View, args saveArgs) (Result, error) {
	patch, err := args.patch()
	if err != nil {
		return Result{}, err
	}
	writer, err := s.open(ctx)
	if err != nil {
		return Result{}, err
	}
	circumstances := s.session.circumstances()
	if s.session.Log != nil {
		circumstances.Unreviewed, err = s.session.Log.Names(ctx)
		if err != nil {
			return Result{}, err
		}
	}

	outcome, err := writer.Save(ctx, patch, circumstances)
	if err != nil {
		return Result{}, withFindings(err)
	}
	result, err := describeSave(outcome)
	if err != nil || outcome.Proposal == nil {
		return result, err
	}

	answer := func(ctx context.Context, yes bool) (Result, error) { return s.decide(ctx, outcome.Proposal.ID, yes) }
	result.Question = &Question{Proposal: outcome.Proposal, Unanswered: result, Answer: answer}
	return result, nil
}

func (s saver) decide(ctx context.Context, proposal int64, yes bool) (Result, error) {
	writer, err := s.open(ctx) // afresh, since the person may have taken long
	if err != nil {
		return Result{}, err
	}

	if !yes {
		err = writer.Gate.Reject(ctx, s.answerer, proposal)
		if err != nil {
			return Result{}, err
		}
		return Result{}, fault.Invalidf("the user said no, so nothing was saved; do not try again unless they ask")
	}

	outcome, err := writer.Approve(ctx, s.answerer, proposal)
	if err != nil {
		return Result{}, withFindings(err)
	}
	return describeSave(outcome)
}

// withFindings adds the scan's findings to its refusal, so that the model can mend them.
func withFindings(err error) error {
	blocked, isBlocked := errors.AsType[*learn.BlockedError](err)
	if !isBlocked {
		return err
	}
	return fmt.Errorf("%w\n%s", err, shortenScan(blocked.Scan).evidence())
}

func describeSave(outcome *learn.Outcome) (Result, error) {
	const mostAdvice = 5

	var b strings.Builder
	saved := saveResult{Name: outcome.Name, Status: "saved", Path: outcome.Path}
	if outcome.Proposal != nil {
		saved.Status = "proposed"
		saved.Proposal = outcome.Proposal.ID
		fmt.Fprintf(&b, "Not saved yet: %s waits for the user as proposal %d. Tell them that "+
			"'knack proposals show %[2]d' shows it. Only they may approve it.\n", outcome.Name, saved.Proposal)
	} else {
		fmt.Fprintf(&b, "Saved %s in %s. The user can take that back with: knack undo %d\n",
			outcome.Name, text.Line(outcome.Path), outcome.History)
	}

	if outcome.Untrusted {
		fmt.Fprintf(&b, "It draws on a third party's text, so it is marked as untrusted until the user runs: "+
			"knack review %s\n", outcome.Name)
	}
	for _, finding := range outcome.Advice[:min(len(outcome.Advice), mostAdvice)] {
		fmt.Fprintf(&b, "Advice: %s; %s\n", text.Defused(text.Line(finding.Message)), finding.Remedy)
	}

	saved.Message = b.String()
	return resultOf(saved.Message, saved)
}
