package install

import (
	"context"
	"fmt"
	"strings"

	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A Newer is a version that an update does not reach, since it is beyond the skill's range or pin.
type Newer struct {
	Tag     string `json:"tag"`
	Ref     string `json:"ref" doc:"The range or pin that the skill follows now."`
	To      string `json:"to" doc:"The range or pin that leads to the tag. An update takes it as 'to'."`
	Command string `json:"command" doc:"The command that moves the skill there."`
}

// noteVersions completes the outcome of an update with what concerns the skill's range or pin.
func (m *Manager) noteVersions(
	ctx context.Context, d *openShelf, old shelf.State, pick Pick, opts Options, o *Outcome,
) {
	switch {
	case opts.To == "" && opts.DryRun:
		m.noteNewer(ctx, d, pick, o)
	case opts.To == "":
	case o.Status == Current && opts.To != old.Known().Ref:
		o.Status = Updated // the files are the same, and the record is not
	case o.Status == Conflict && m.Actor.IsPerson():
		o.RewordHint(func(string) string {
			return fmt.Sprintf("run 'knack merge %s --to %s', or this update again with --ours or --theirs",
				o.Name, refAsWord(opts.To))
		})
	}
}

// noteNewer adds to an outcome the newest version beyond the skill's range or pin, if there is one.
func (m *Manager) noteNewer(ctx context.Context, d *openShelf, pick Pick, o *Outcome) {
	if len(pick.Plugins) > 0 && !d.marketSpec(pick.Plugins[0]).SameAs(pick.Source.Spec) {
		return // its marketplace chooses the version
	}
	newer, err := pick.Source.Newer(ctx, pick.Skill.Name)
	if err != nil {
		o.Warnings = append(o.Warnings, "it may have newer versions than its pin; "+err.Error())
	}
	if newer == nil {
		return
	}

	o.Newer = &Newer{
		Tag:     newer.Tag,
		Ref:     pick.Source.Spec.Ref,
		To:      newer.Ref,
		Command: fmt.Sprintf("knack update %s --to %s%s", o.Name, refAsWord(newer.Ref), m.shelfFlag(d)),
	}
}

// refAsWord quotes a ref for a shell. A caret is plain text to sh, but may start a pattern in zsh.
func refAsWord(ref string) string {
	word := text.ShellWord(ref)
	if strings.HasPrefix(word, "^") {
		return "'" + word + "'"
	}
	return word
}

// shelfFlag returns the flag, after a space, without which a command could mean a namesake on another shelf.
func (m *Manager) shelfFlag(d *openShelf) string {
	switch {
	case d.Scope == Project || !m.ShelfChosen && d.Shelf == m.Shelves[0]:
		return ""
	case d.Scope == Library:
		return " --library"
	default:
		return " -g"
	}
}

// following returns a record as it would be if it followed another ref. For "" that is the record itself.
func following(r *origin.Record, ref string) (*origin.Record, error) {
	if ref == "" {
		return r, nil
	}
	if r == nil || r.Kind != string(source.Git) || r.Tap == source.BundledTap {
		return nil, fault.Invalidf("its source is not a git repository that you or a tap named, " +
			"so it has no other version to follow")
	}

	moved := *r
	moved.Ref = ref
	if _, isPinned := source.ParseVersion(r.Ref); isPinned && r.Tag == "" {
		moved.Tag = r.Ref // a range stays in the series of the pin
	}
	return &moved, nil
}
