// Package tools defines an agent's tools once, for Go, MCP, HTTP and chat to offer
// unchanged. Everything here acts for the model, and sees only what it may.
package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A Tool is one function that a model can call.
type Tool struct {
	Name         string
	Description  string
	InputSchema  Schema
	OutputSchema *Schema // of Result.Structured, if the tool gives one
	ReadOnly     bool
	// Call takes a JSON object. An error's text is meant for the model.
	Call func(ctx context.Context, args json.RawMessage) (Result, error)
}

// A Result is a tool's answer.
type Result struct {
	Text       string
	Structured json.RawMessage // nil, or the same answer as a JSON object
	Failed     bool            // the tool worked, and what it ran did not
	Skill      *catalog.Skill  // that it loaded, or ran a script of
	Question   *Question       // that a host who can should put to its person
}

// Call is what an observer should know of a tool's call.
func Call(tool string, arguments json.RawMessage, r Result, err error) learn.Call {
	c := learn.Call{Tool: tool, Arguments: arguments, Failed: err != nil || r.Failed}
	if r.Skill != nil {
		c.Skill, c.UserOnly = r.Skill.Name, r.Skill.UserOnly
	}
	switch tool {
	case LoadSkill:
		c.Kind = learn.Consult
	case SaveSkill:
		var args loadArgs
		_ = json.Unmarshal(arguments, &args) // without a name, it has failed
		c.Kind, c.Skill = learn.Keep, skill.Slug(args.Name)
	}
	return c
}

// A Schema is the part of JSON Schema that every model's API accepts.
type Schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Properties  map[string]Schema `json:"properties,omitempty"`
	Required    []string          `json:"required,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Items       *Schema           `json:"items,omitempty"`
}

// JSON returns the schema encoded.
func (s Schema) JSON() json.RawMessage {
	data, _ := json.Marshal(s) // strings, maps and slices
	return data
}

// The tools that every agent has, and those that must be turned on.
var (
	Standard = []string{LoadSkill, "list_skills", "scan_skill"}
	Optional = []string{ManageSkill, RunScript, SaveSkill}
)

// All returns the standard tools.
func All(s *Session) []Tool {
	if s.Catalog.Settings().Disabled {
		return nil
	}
	return []Tool{loadSkill(s), listSkills(s.Catalog), scanSkill(s.Catalog)}
}

// typed decodes a call's arguments, and gives the function a current view.
func typed[Args any](c *catalog.Catalog, call func(context.Context, *catalog.View, Args) (Result, error)) func(context.Context, json.RawMessage) (Result, error) {
	return func(ctx context.Context, raw json.RawMessage) (Result, error) {
		var args Args
		if len(bytes.TrimSpace(raw)) > 0 {
			if err := decodeStrictly(raw, &args); err != nil {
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
	dec := json.NewDecoder(bytes.NewReader(raw))
	dec.DisallowUnknownFields()
	return dec.Decode(into)
}

func badArguments(err error) error {
	reason := strings.TrimPrefix(err.Error(), "json: ")
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if reason = "they are not an object"; wrong.Field != "" {
			reason = fmt.Sprintf("%s cannot be a %s", wrong.Field, wrong.Value)
		}
	}
	return fault.Invalidf("the arguments do not fit the tool's schema: %s", reason)
}
