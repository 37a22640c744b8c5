package console

import (
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/learn/curator"
)

func pinSkill(r *request) error {
	pinned, err := call(r, api.Pin, r.named(r.skillName()))
	if err != nil {
		return err
	}
	return r.finish(r.back(), notice{Text: pinned.Name + " is pinned."})
}

func unpinSkill(r *request) error {
	unpinned, err := call(r, api.Unpin, r.named(r.skillName()))
	if err != nil {
		return err
	}
	return r.finish(r.back(), notice{Text: unpinned.Name + " is no longer pinned."})
}

func deleteSkill(r *request) error {
	name := r.skillName()
	removed, err := call(r, api.RemoveSkill, api.VersionInput{NameInput: r.named(name), Version: r.field("version")})
	if err != nil {
		return err
	}

	// Neither the skill's own page nor the inbox for that one skill exists any more.
	next := r.Base
	if strings.HasPrefix(r.back(), r.Base+"inbox") {
		next = r.Base + "inbox"
	}
	return r.finish(next, r.undoable(name+" is deleted.", removed.History))
}

func restoreSkill(r *request) error {
	name := r.skillName()
	change, err := call(r, api.Restore, api.RestoreInput{NameInput: r.named(name)})
	if err != nil {
		return err
	}
	return r.finishMove(change, name+" is back.")
}

// finishMove ends an action that moved a skill to or from the archive or the commons.
func (r *request) finishMove(change *curator.Change, message string) error {
	return r.finish(r.back(), r.undoable(message, change.History))
}
