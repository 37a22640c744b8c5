package console

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install"
)

type historyPage struct {
	Entries []api.Entry
	Pager   pager
}

func history(v *visit) {
	var p historyPage
	in := api.HistoryInput{Scoped: v.scope(), Paging: v.paging("page", pageSize)}
	p.Entries, p.Pager = callPage(v, api.History, in, in.Paging)
	show(v, "history", "history", "History", p)
}

func entry(v *visit) {
	e := call(v, api.GetEntry, api.EntryInput{Scoped: v.scope(), ID: v.number("id")})
	show(v, "entry", "history", fmt.Sprint("Change ", e.ID), e)
}

func undo(v *visit) {
	id := cmp.Or(v.number("id"), -1) // 0 would be whatever is the latest
	undone, err := try(v, api.Undo, api.UndoInput{Scoped: v.scope(), Body: &api.UndoRequest{ID: id, Force: v.checked("force")}})
	if _, edited := errors.AsType[*gate.EditedError](err); edited {
		n := v.undoing("The skill has changed since then, so nothing was undone. If you undo anyway, history keeps the later change.", id)
		n.Failed, n.Button, n.Fields["force"] = true, "Undo anyway", "yes"
		v.done(v.back(), n)
		return
	}
	to := v.back()
	if v.err = err; strings.Contains(to, "/skills/") && slices.ContainsFunc(undone.Skills, func(o *install.Outcome) bool { return o.Status == install.Removed }) {
		to = v.Base
	}
	n := v.undoing(fmt.Sprintf("Change %d is undone.", id), append(undone.History, 0)[0])
	n.Button = strings.Replace(n.Button, "Undo", "Redo", 1)
	v.done(to, n)
}
