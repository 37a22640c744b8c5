package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// ManageSkill is the name of the tool that installs skills.
const ManageSkill = gate.ManageTool

type manageArgs struct {
	Action string `json:"action"`
	Name   string `json:"name"`
	Source string `json:"source"`
	Query  string `json:"query"`
}

// Manage returns the tool. It has no way to force an install or to review one.
func Manage(c *catalog.Catalog, open func(context.Context) (*install.Manager, error)) Tool {
	return Tool{
		Name: ManageSkill,
		Description: "Find, install, update and remove skills that others have published. Install only what the user has asked for or agreed to. " +
			"Everything is scanned first, and only a person can accept what the scan objects to.",
		InputSchema: Schema{
			Type: "object",
			Properties: map[string]Schema{
				"action": {Type: "string", Enum: []string{"search", "install", "list", "update", "remove", "audit"}},
				"name":   {Type: "string", Description: "A skill's name, or @handle/name. Without it, update and audit take every installed skill."},
				"source": {Type: "string", Description: "For install: a public URL, or owner/repo on GitHub."},
				"query":  {Type: "string", Description: "For search: what the skill should do."},
			},
			Required: []string{"action"},
		},
		Call: typed(c, func(ctx context.Context, view *catalog.View, args manageArgs) (Result, error) {
			m, err := open(ctx)
			if err != nil {
				return Result{}, err
			}
			return managing{m, view}.call(ctx, args)
		}),
	}
}

type managing struct {
	*install.Manager
	view *catalog.View
}

func (m managing) call(ctx context.Context, args manageArgs) (Result, error) {
	var report *install.Report
	names, err := m.visible(ctx, args)
	switch {
	case err != nil:
	case args.Action == "search":
		return m.search(ctx, args.Query+" "+args.Name)
	case args.Action == "install":
		report, err = m.install(ctx, args)
	case args.Action == "remove" && args.Name == "":
		err = fault.Invalidf("remove needs a name")
	case !slices.Contains([]string{"list", "update", "remove", "audit"}, args.Action):
		err = fault.Invalidf("action is search, install, list, update, remove or audit")
	case len(names) == 0:
		return Result{Text: "No skill is installed.\n"}, nil
	case args.Action == "update":
		report, err = m.Update(ctx, names, install.Options{})
	case args.Action == "remove":
		report, err = m.Remove(ctx, names)
	default:
		return m.list(ctx, names, args.Action == "audit")
	}
	if err != nil {
		return Result{}, err
	}
	return m.describe(report, report.Failed())
}

// visible returns the skill named, or all installed ones, of those that the model may see.
func (m managing) visible(ctx context.Context, args manageArgs) (names []string, err error) {
	if args.Action == "search" || args.Action == "install" {
		return nil, nil
	}
	if args.Name != "" {
		s, err := m.view.Find(args.Name, catalog.Model)
		if err != nil {
			return nil, err
		}
		return []string{s.Name}, nil
	}
	installed, err := m.Verify(ctx, nil)
	for _, o := range installed.Skills {
		if _, hidden := m.view.Find(o.Name, catalog.Model); hidden == nil {
			names = append(names, o.Name)
		}
	}
	return names, err
}

func (m managing) search(ctx context.Context, query string) (Result, error) {
	offers, unreachable := m.Offers(ctx)
	found, _, err := install.Search(ctx, m.view, offers, query, catalog.Model, defaultMatches)
	if err != nil {
		return Result{}, err
	}
	var b strings.Builder
	for _, f := range found {
		where := "installed"
		if f.Skill == nil {
			where = "from " + source.Redact(f.Offer.Spec.String())
		}
		fmt.Fprintf(&b, "- %s (%s): %s\n", f.Name, text.Line(where), text.Line(text.Shorten(f.Description, 300)))
	}
	for _, err := range unreachable {
		fmt.Fprintf(&b, "Not searched: %s\n", text.Line(err.Error()))
	}
	if b.Len() == 0 {
		return Result{Text: "No skill matches.\n"}, nil
	}
	return Result{Text: text.Untrusted(catalog.UnreviewedDescriptions, b.String())}, nil
}

func (m managing) install(ctx context.Context, args manageArgs) (*install.Report, error) {
	name, from := install.NameAndSource(args.Name, args.Source)
	picks, err := m.Picks(ctx, m.Shelves[0], name, from, false)
	if err != nil {
		return nil, err
	} else if len(picks) > 1 {
		return nil, fault.Invalidf("it has several skills, so give a name: %s", text.Shorten(strings.Join(picks[0].Source.Names(), ", "), 2000))
	}
	return m.Install(ctx, m.Shelves[0], picks, install.Options{})
}

func (m managing) list(ctx context.Context, names []string, audit bool) (Result, error) {
	report, err := m.Verify(ctx, names)
	if err != nil {
		return Result{}, err
	}
	for _, o := range report.Skills {
		s, err := m.view.Find(o.Name, catalog.Model)
		if err == nil && audit {
			o.Scan, err = scanListed(ctx, m.view, s)
		}
		if err != nil {
			return Result{}, err
		}
		o.Trust = string(s.Trust())
	}
	return m.describe(report, false)
}

type managed struct {
	Name    string         `json:"name"`
	Status  install.Status `json:"status"`
	Source  string         `json:"source,omitempty"`
	Trust   string         `json:"trust,omitempty"`
	Verdict string         `json:"verdict,omitempty"`
}

func (m managing) describe(report *install.Report, failed bool) (Result, error) {
	var b strings.Builder
	rows := make([]managed, len(report.Skills))
	for i, o := range report.Skills {
		rows[i] = managed{Name: o.Name, Status: o.Status, Source: o.Source, Trust: o.Trust}
		facts := slices.DeleteFunc([]string{string(o.Status), o.Source, o.Trust, o.Error}, func(s string) bool { return s == "" })
		fmt.Fprintf(&b, "%s: %s\n", o.Name, text.Defused(text.Line(strings.Join(facts, "; "))))
		if o.Scan != nil {
			rows[i].Verdict = string(o.Scan.Verdict)
			scanned, _ := describeScan(o.Scan) // only its text is used
			b.WriteString(scanned.Text)
		}
	}
	if failed {
		return Result{}, fault.Invalidf("%s", b.String())
	}
	structured, err := json.Marshal(map[string][]managed{"skills": rows})
	return Result{Text: b.String(), Structured: structured}, err
}
