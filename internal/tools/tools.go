// Package tools defines an agent's tools once, for Go and MCP to offer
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

// All returns the standard tools of the agent whose catalog this is.
func All(c *catalog.Catalog) []Tool {
	if c.Settings().Disabled {
		return nil
	}
	return []Tool{loadSkill(c), listSkills(c), scanSkill(c)}
}

// typed decodes a call's arguments, and gives the function a current view.
func typed[Args any](c *catalog.Catalog, call func(context.Context, *catalog.View, Args) (Result, error)) func(context.Context, json.RawMessage) (Result, error) {
	return func(ctx context.Context, raw json.RawMessage) (Result, error) {
		var args Args
		if len(bytes.TrimSpace(raw)) > 0 {
			dec := json.NewDecoder(bytes.NewReader(raw))
			dec.DisallowUnknownFields()
			if err := dec.Decode(&args); err != nil {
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

func badArguments(err error) error {
	reason := strings.TrimPrefix(err.Error(), "json: ")
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if reason = "they are not an object"; wrong.Field != "" {
			reason = fmt.Sprintf("%s cannot be a %s", wrong.Field, wrong.Value)
		}
	}
	return fmt.Errorf("the arguments do not fit the tool's schema: %s", reason)
}
