package console

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/scan"
)

const pageSize = 50

type libraryPage struct {
	api.Library
	In    api.LibraryInput
	Index api.IndexCost
	Pager pager
}

func library(v *visit) {
	in := api.LibraryInput{
		Scoped: v.scope(),
		Paging: v.paging("page", pageSize),
		Query:  text.Shorten(v.r.FormValue("q"), 2000),
		Tier:   v.r.FormValue("tier"),
		Only:   v.r.FormValue("only"),
	}
	p := libraryPage{In: in}
	p.Library, p.Pager = callPage(v, api.GetLibrary, in, in.Paging)
	p.Index = call(v, api.GetIndexCost, v.scope())
	show(v, "library", "library", "Library", p)
}

type detailPage struct {
	*api.Detail
	Tab     string
	File    *api.File
	Lines   []line
	Entries []api.EntryDiff
	Pager   pager
}

// A line is one of a file's, with what was found on it.
type line struct {
	Number   int
	Text     string
	Findings []scan.Finding
}

func skillPage(v *visit) {
	p := detailPage{Detail: call(v, api.GetDetail, v.named(v.r.PathValue("name"))), Tab: v.r.FormValue("tab")}
	if v.err != nil {
		v.fail(v.err)
		return
	}
	switch file := v.r.FormValue("file"); {
	case file != "":
		p.Tab, p.File = "files", new(call(v, api.GetFile, api.FileInput{NameInput: v.named(p.Name), Path: file}))
		p.Lines = linesOf(p.File, p.Scan)
		p.Lines, p.Pager = paged(v, linesInAPage, p.Lines)
	case p.Tab == "history":
		var entries []api.Entry
		in := api.HistoryInput{Scoped: v.scope(), Name: p.Name, Paging: v.paging("page", 10)}
		entries, p.Pager = callPage(v, api.History, in, in.Paging)
		for _, e := range entries {
			p.Entries = append(p.Entries, call(v, api.GetEntry, api.EntryInput{Scoped: v.scope(), ID: e.ID, Name: p.Name}))
		}
	case p.Tab != "files" && p.Tab != "checks":
		p.Tab = ""
	}
	show(v, "skill", "library", p.Name, p)
}

const linesInAPage = 5000

func linesOf(f *api.File, report *scan.Report) (lines []line) {
	for written := range strings.Lines(text.Unix(f.Text)) {
		lines = append(lines, line{Number: len(lines) + 1, Text: text.Printable(strings.TrimSuffix(written, "\n"))})
	}
	for _, found := range report.Findings {
		if (found.File == f.Path || layout.IsEntry(found.File) && layout.IsEntry(f.Path)) && found.Line >= 1 && found.Line <= len(lines) {
			lines[found.Line-1].Findings = append(lines[found.Line-1].Findings, found)
		}
	}
	return lines
}

func actOnSkill(v *visit) {
	name := v.r.PathValue("name")
	in, to := v.named(name), v.back()
	moved := func(change *curator.Change, message string) notice {
		return v.undoing(name+message, cmp.Or(change, &curator.Change{}).History)
	}
	var n notice
	switch v.r.PathValue("action") {
	case "pin":
		n.Text = call(v, api.Pin, in).Name + " is pinned."
	case "unpin":
		n.Text = call(v, api.Unpin, in).Name + " is no longer pinned."
	case "delete":
		n = v.undoing(name+" is deleted.", call(v, api.RemoveSkill, api.VersionInput{NameInput: in, Version: v.r.PostFormValue("version")}).History)
		if !strings.Contains(to, "/inbox") {
			to = v.Base
		}
	case "accept":
		call(v, api.AcceptReview, api.AcceptInput{NameInput: in, Body: api.Seen{Digest: v.r.PostFormValue("digest")}})
		scope := v.Agent
		if v.Admin {
			scope = "every agent"
		}
		n = notice{Text: name + " is trusted for " + scope + ", until it changes.", Button: "Undo", Action: v.Base + "skills/" + name + "/distrust"}
	case "distrust":
		call(v, api.RevokeReview, in)
		n.Text = name + " needs a review again."
	case "register":
		if asksToRegister(v, in) {
			return
		}
		n = v.undoing(name+" is in the registry. Choose who gets it.", call(v, api.Publish, api.PublishInput{NameInput: in, Replace: v.r.PostFormValue("replace")}).History)
		to = v.Base + "fleet?q=" + url.QueryEscape(name)
	case "promote":
		if asksToPromote(v, name) {
			return
		}
		n = moved(call(v, api.Promote, api.PromoteInput{NameInput: in}), " is in the commons.")
	case "forget":
		n = moved(call(v, api.Forget, in), " has left the commons.")
	case "restore":
		n = moved(call(v, api.Restore, api.RestoreInput{NameInput: in}), " is back.")
	default:
		v.err = errNoAction
	}
	v.done(to, n)
}

var errNoAction = api.Errorf(http.StatusNotFound, "there is no such action")
