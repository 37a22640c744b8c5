package api

import (
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A StoredSkill is a skill in the archive or the commons, where an agent's catalog may not reach it.
// It has no private files.
type StoredSkill struct {
	Name        string       `json:"name"`
	Description string       `json:"description"`
	Version     string       `json:"version"`
	Document    string       `json:"document"`
	Body        string       `json:"body"`
	Files       []skill.File `json:"files"`
	File        *File        `json:"file,omitempty" doc:"The file that was asked for."`
}

// readStored reads a skill of a curator's shelf, and unless path is "" one of its files.
func readStored(cur *curator.Curator, found *gate.Surveyed, path string) (*StoredSkill, error) {
	state, err := cur.Gate.Reader(cur.Shelf).Read(found.At, found.Record, nil)
	if err != nil {
		return nil, err
	}
	if state.Tree == nil {
		return nil, fault.NotFoundf("%s has just been moved or removed", found.Name)
	}
	if state.Tree.IsLink() {
		return nil, fault.Invalidf("%s is a link to files elsewhere; read it where the link leads", found.Name)
	}

	files, _, err := state.Tree.AsFolder().Shared("")
	if err != nil {
		return nil, err
	}
	opened, err := files.Open(found.Name, cur.Gate.Limits())
	if err != nil {
		return nil, err
	}

	stored := &StoredSkill{
		Name:        found.Name,
		Description: found.Entry.Description,
		Version:     state.Tree.ID(),
		Body:        opened.Body,
	}
	document, _ := opened.ReadFile(layout.Entry) // it is in memory
	stored.Document, _ = text.Decode(document)
	stored.Files, err = opened.Files()
	if err != nil || path == "" {
		return stored, err
	}

	data, err := opened.ReadFile(path)
	if err != nil {
		return nil, fault.NotFoundf("%s has no file %.200q", found.Name, path)
	}
	content, notText := text.Read(data)
	stored.File = &File{Path: path, Size: len(data), Binary: notText != nil, Text: content}
	return stored, nil
}
