// Package tools defines an agent's tools once, for Go, MCP, HTTP and chat to offer
// unchanged. Everything here acts for the model, and sees only what the model may see.
package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// The names of the tools.
const (
	LoadSkill   = "load_skill"
	ListSkills  = "list_skills"
	ScanSkill   = "scan_skill"
	ManageSkill = gate.ManageTool
	RunScript   = "run_script"
	SaveSkill   = "save_skill"
)

var (
	// Standard are the tools that every agent has.
	Standard = []string{LoadSkill, ListSkills, ScanSkill}
	// Optional are the tools that must be turned on.
	Optional = []string{ManageSkill, RunScript, SaveSkill}
)

// A Tool is one function that a model can call.
type Tool struct {
	Name         string
	Description  string
	InputSchema  Schema
	OutputSchema *Schema // of Result.Structured; nil if the tool promises none
	ReadOnly     bool
	Call         CallFunc
}

// A CallFunc runs a tool. It takes a JSON object, and the text of its error is meant for the model.
type CallFunc func(ctx context.Context, arguments json.RawMessage) (Result, error)

// A Result is a tool's answer.
type Result struct {
	Text       string
	Structured json.RawMessage // nil, or the same answer as a JSON object
	Failed     bool            // the tool worked, and the script that it ran did not
	Skill      *catalog.Skill  // the skill that was loaded, or whose script was run
	Question   *Question       // for the host to put to its person, if it can
}

// All returns the standard tools, or nil while skills are disabled.
func All(s *Session) []Tool {
	if s.Catalog.Settings().Disabled {
		return nil
	}
	return []Tool{loadTool(s), listTool(s.Catalog), scanTool(s.Catalog)}
}

// Canonical returns a tool's own name. Go and HTTP also take llm-core's "skill" for load_skill.
func Canonical(name string) string {
	if name == "skill" {
		return LoadSkill
	}
	return name
}

// Call describes a finished call of any tool to a [learn.Observer].
func Call(tool string, arguments json.RawMessage, result Result, err error) learn.Call {
	call := learn.Call{Tool: tool, Arguments: arguments, Failed: err != nil || result.Failed}
	if result.Skill != nil {
		call.Skill = result.Skill.Name
		call.UserOnly = result.Skill.UserOnly
	}

	switch tool {
	case LoadSkill:
		call.Kind = learn.Consult
	case SaveSkill:
		var args struct{ Name string }
		_ = json.Unmarshal(arguments, &args) // a call without a name has failed anyway
		call.Kind = learn.Keep
		call.Skill = skill.Slug(args.Name)
	}
	return call
}

// typed decodes a call's arguments, and gives them to a function with a current view of the catalog.
func typed[Args any](c *catalog.Catalog, call func(context.Context, *catalog.View, Args) (Result, error)) CallFunc {
	return func(ctx context.Context, raw json.RawMessage) (Result, error) {
		var args Args
		if len(bytes.TrimSpace(raw)) > 0 {
			err := decodeStrictly(raw, &args)
			if err != nil {
				return Result{}, badArguments(err)
			}
		}

		view, err := c.View(ctx)
		if err != nil {
			return Result{}, err
		}
		return call(ctx, view, args)
	}
}

func decodeStrictly[T any](raw []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// badArguments words a decoding error without Go's names for types.
func badArguments(err error) error {
	reason := strings.TrimPrefix(err.Error(), "json: ")
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		reason = "they are not an object"
		if wrong.Field != "" {
			reason = fmt.Sprintf("%s cannot be a %s", wrong.Field, wrong.Value)
		}
	}
	return fault.Invalidf("the arguments do not fit the tool's schema: %s", reason)
}

// resultOf returns an answer in both of its forms.
func resultOf[T any](message string, structured T) (Result, error) {
	encoded, err := json.Marshal(structured)
	if err != nil {
		return Result{}, err
	}
	return Result{Text: message, Structured: encoded}, nil
}
