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

// SaveSkill is the name of the tool that writes skills.
const SaveSkill = "save_skill"

// A Question is a proposal that is stored already, so one that goes unanswered is not lost.
type Question struct {
	*learn.Proposal
	Unanswered Result
	// Answer returns the result that takes the place of the one that asked.
	Answer func(ctx context.Context, yes bool) (Result, error)
}

type saveArgs struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Body        string   `json:"body"`
	Files       fileList `json:"files"`
	Old         string   `json:"old"`
	New         *string  `json:"new"`
	File        string   `json:"file"`
}

// A fileList also reads an object of paths and contents, which models often send.
type fileList []author.PatchFile

func (l *fileList) UnmarshalJSON(data []byte) error {
	var byPath map[string]string
	if json.Unmarshal(data, &byPath) != nil {
		if decodeStrictly(data, (*[]author.PatchFile)(l)) != nil {
			return fault.Invalidf("files is a list of objects with path and content")
		}
	}
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		*l = append(*l, author.PatchFile{Path: path, Content: byPath[path]})
	}
	return nil
}

type saved struct {
	Name     string `json:"name"`
	Status   string `json:"status"` // saved or proposed
	Path     string `json:"path"`
	Proposal int64  `json:"proposal,omitempty"`
	Message  string `json:"message"` // since some clients give a model this in place of the text
}

// Save returns the tool. It has no way past the scan, or past a person's no. Whoever answers the
// tool's question decides the proposal as the actor given.
func Save(s *Session, answerer gate.Actor, open func(context.Context) (*learn.Author, error)) Tool {
	return Tool{
		Name: SaveSkill,
		Description: "Keep a procedure that worked as a skill, or correct one. For a new skill give name, description and body. To correct a " +
			"skill give its name, old and new. Call it when the user asks or agrees; they may be shown the change before it is saved.",
		InputSchema: Schema{
			Type: "object",
			Properties: map[string]Schema{
				"name":        {Type: "string", Description: "Lower case with hyphens, such as cut-a-release."},
				"description": {Type: "string", Description: "What it does and when to use it. It is all that is seen before loading."},
				"body":        {Type: "string", Description: "The whole procedure in Markdown, with no secrets. It may start with a YAML header."},
				"files": {Type: "array", Description: "Text files to add or replace, such as scripts/build.sh.", Items: &Schema{
					Type: "object", Properties: map[string]Schema{"path": {Type: "string"}, "content": {Type: "string"}}, Required: []string{"path", "content"},
				}},
				"old":  {Type: "string", Description: "Exact text that stands once in the skill."},
				"new":  {Type: "string", Description: "What replaces old."},
				"file": {Type: "string", Description: "The file that old is in, if it is not SKILL.md."},
			},
			Required: []string{"name"},
		},
		Call: typed(s.Catalog, func(ctx context.Context, _ *catalog.View, args saveArgs) (Result, error) {
			edit := author.Patch{Name: args.Name, Description: args.Description, Body: args.Body, Files: args.Files, Old: args.Old, File: args.File}
			if args.New != nil {
				edit.New = *args.New
			} else if args.Old != "" {
				return Result{}, fault.Invalidf(`old needs new; to delete the text, give "" as new`)
			}
			saver, err := open(ctx)
			if err != nil {
				return Result{}, err
			}
			c := s.circumstances()
			if s.Log != nil {
				if c.Unreviewed, err = s.Log.Names(ctx); err != nil {
					return Result{}, err
				}
			}
			outcome, err := saver.Save(ctx, edit, c)
			result, err := describeSave(outcome, err)
			if err == nil && outcome.Proposal != nil {
				result.Question = &Question{outcome.Proposal, result, answerTo(outcome.Proposal.ID, answerer, open)}
			}
			return result, err
		}),
	}
}

func answerTo(proposal int64, answerer gate.Actor, open func(context.Context) (*learn.Author, error)) func(context.Context, bool) (Result, error) {
	return func(ctx context.Context, yes bool) (Result, error) {
		saver, err := open(ctx) // afresh, since the person may have taken long
		if err != nil {
			return Result{}, err
		}
		if yes {
			return describeSave(saver.Approve(ctx, answerer, proposal))
		}
		if err := saver.Gate.Reject(ctx, answerer, proposal); err != nil {
			return Result{}, err
		}
		return Result{}, fault.Invalidf("the user said no, so nothing was saved; do not try again unless they ask")
	}
}

func describeSave(o *learn.Outcome, err error) (Result, error) {
	if blocked, ok := errors.AsType[*learn.BlockedError](err); ok {
		scanned, _ := describeScan(blocked.Scan) // only its text is used
		_, findings, _ := strings.Cut(scanned.Text, "\n")
		return Result{}, fmt.Errorf("%w\n%s", err, findings)
	} else if err != nil {
		return Result{}, err
	}
	var b strings.Builder
	row := saved{Name: o.Name, Status: "saved", Path: o.Path}
	if o.Proposal != nil {
		row.Status, row.Proposal = "proposed", o.Proposal.ID
		fmt.Fprintf(&b, "Not saved yet: %s waits for the user as proposal %d. Tell them that 'knack proposals show %[2]d' shows it. "+
			"Only they may approve it.\n", o.Name, row.Proposal)
	} else {
		fmt.Fprintf(&b, "Saved %s in %s. The user can take that back with: knack undo %d\n", o.Name, text.Line(o.Path), o.History)
	}
	if o.Untrusted {
		fmt.Fprintf(&b, "It draws on a stranger's text, so it is marked as untrusted until the user runs: knack review %s\n", o.Name)
	}
	for _, f := range o.Advice[:min(len(o.Advice), 5)] {
		fmt.Fprintf(&b, "Advice: %s; %s\n", text.Defused(text.Line(f.Message)), f.Remedy)
	}
	row.Message = b.String()
	structured, err := json.Marshal(row)
	return Result{Text: row.Message, Structured: structured}, err
}
