package console

import (
	"strings"

	"github.com/knack/knack/internal/api"
)

func pinSkill(r *request) (outcome, error) {
	pinned, err := call(r, api.Pin, r.named(r.skillName()))
	if err != nil {
		return outcome{}, err
	}
	return r.done(notice{Text: pinned.Name + " is pinned."}), nil
}

func unpinSkill(r *request) (outcome, error) {
	unpinned, err := call(r, api.Unpin, r.named(r.skillName()))
	if err != nil {
		return outcome{}, err
	}
	return r.done(notice{Text: unpinned.Name + " is no longer pinned."}), nil
}

func deleteSkill(r *request) (outcome, error) {
	name := r.skillName()
	removed, err := call(r, api.RemoveSkill, api.VersionInput{NameInput: r.named(name), Version: r.field("version")})
	if err != nil {
		return outcome{}, err
	}

	// Neither the skill's own page nor the inbox for that one skill exists any more.
	next := r.Base
	if strings.HasPrefix(r.back(), r.Base+"inbox") {
		next = r.Base + "inbox"
	}
	return outcome{To: next, Notice: r.undoable(name+" is deleted.", removed.History)}, nil
}
