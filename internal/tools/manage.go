package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

type manageArgs struct {
	Action string `json:"action"`
	Name   string `json:"name,omitempty" jsonschema:"A skill, a plugin, PLUGIN:SKILL or @handle/name. Without it, update and audit take every installed skill."`
	Source string `json:"source,omitempty" jsonschema:"For install: a public URL, or owner/repo on GitHub."`
	Query  string `json:"query,omitempty" jsonschema:"For search: what the skill should do."`
}

var (
	manageActions = []string{"search", "install", "list", "update", "remove", "audit"}
	manageSchema  = schemaOf[manageArgs](oneOf("action", manageActions))
)

// manageTool has no way to force an install, or to review one.
func manageTool(c *catalog.Catalog, open func(context.Context) (*install.Manager, error)) Tool {
	return Tool{
		Name: ManageSkill,
		Description: "Find, install, update and remove skills that others have published. Install only what the " +
			"user has asked for or agreed to. Everything is scanned first, and only a person can accept what " +
			"the scan objects to.",
		InputSchema: manageSchema(),
		Call: typed(c, func(ctx context.Context, view *catalog.View, args manageArgs) (Result, error) {
			manager, err := open(ctx)
			if err != nil {
				return Result{}, err
			}
			return manageCall{manager: manager, view: view}.run(ctx, args)
		}),
	}
}

// A manageCall is one call of manage_skill.
type manageCall struct {
	manager *install.Manager
	view    *catalog.View
}

func (c manageCall) run(ctx context.Context, args manageArgs) (Result, error) {
	switch {
	case !slices.Contains(manageActions, args.Action):
		return Result{}, fault.Invalidf("action is %s", text.List(manageActions, "or"))
	case args.Action == "search":
		return c.search(ctx, args.Query+" "+args.Name)
	case args.Action == "install":
		return describeChange(c.install(ctx, args))
	case args.Action == "remove" && args.Name == "":
		return Result{}, fault.Invalidf("remove needs a name")
	}

	names, err := c.visibleNames(ctx, args.Name)
	if err != nil {
		return Result{}, err
	}
	if len(names) == 0 {
		return Result{Text: "No skill is installed.\n"}, nil
	}

	switch args.Action {
	case "update":
		return describeChange(c.manager.Update(ctx, names, install.Options{Sets: true}))
	case "remove":
		return describeChange(c.manager.Remove(ctx, names))
	}
	if members := c.manager.MembersOf(args.Name); members != nil {
		names = members
	}
	return c.list(ctx, names, args.Action == "audit")
}

// visibleNames returns the named skill, or for "" all installed skills, of those that the model may see.
func (c manageCall) visibleNames(ctx context.Context, name string) ([]string, error) {
	if members := c.manager.MembersOf(name); members != nil {
		for _, member := range members {
			if _, err := c.view.Find(member, catalog.Model); err != nil {
				return nil, fault.Invalidf("only a person can change all of %.80s; name one of its skills", name)
			}
		}
		return []string{name}, nil
	}
	if name != "" {
		s, err := c.view.Find(name, catalog.Model)
		if err != nil {
			return nil, err
		}
		return []string{s.Name}, nil
	}

	installed, err := c.manager.Verify(ctx, nil)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, outcome := range installed.Skills {
		_, err := c.view.Find(outcome.Name, catalog.Model)
		if err == nil {
			names = append(names, outcome.Name)
		}
	}
	return names, nil
}

func (c manageCall) search(ctx context.Context, query string) (Result, error) {
	offers, unreachable := c.manager.Offers(ctx)
	matches, _, err := install.Search(ctx, c.view, offers, query, catalog.Model, defaultMatches)
	if err != nil {
		return Result{}, err
	}

	var b strings.Builder
	for _, match := range matches {
		where := "installed"
		if match.Skill == nil {
			where = "from " + source.Redact(match.Offer.Spec.String())
		}
		if match.Skill == nil && match.Offer.IsPlugin {
			where = "a plugin " + where
		}
		fmt.Fprintf(&b, "- %s (%s): %s\n", match.Name, text.Line(where),
			text.Line(text.Shorten(match.Description, 300)))
	}
	for _, err := range unreachable {
		fmt.Fprintf(&b, "Not searched: %s\n", text.Line(err.Error()))
	}

	if b.Len() == 0 {
		return Result{Text: "No skill matches.\n"}, nil
	}
	return Result{Text: text.Untrusted(catalog.UnreviewedDescriptions, b.String())}, nil
}

func (c manageCall) install(ctx context.Context, args manageArgs) (*install.Report, error) {
	own := c.manager.Shelves[0]
	name, from := install.NameAndSource(args.Name, args.Source)
	picks, whole, err := c.manager.Picks(ctx, own, name, from, false)
	if err != nil {
		return nil, err
	}
	if whole != nil {
		var words []string
		for _, offered := range whole.Skills {
			words = append(words, offered.Word())
		}
		for _, plugin := range whole.Sets() {
			words = append(words, plugin.Word()+" (a plugin)")
		}
		return nil, fault.Invalidf("it has several skills, so give a name: %s",
			text.Shorten(strings.Join(words, ", "), 2000))
	}
	return c.manager.Install(ctx, own, picks, install.Options{})
}

// list describes installed skills, and withScan also scans them.
func (c manageCall) list(ctx context.Context, names []string, withScan bool) (Result, error) {
	report, err := c.manager.Verify(ctx, names)
	if err != nil {
		return Result{}, err
	}

	for _, outcome := range report.Skills {
		s, err := c.view.Find(outcome.Name, catalog.Model)
		if err != nil {
			return Result{}, err
		}
		outcome.Trust = string(s.Trust())
		if !withScan {
			continue
		}
		outcome.Scan, err = scanListed(ctx, c.view, s)
		if err != nil {
			return Result{}, err
		}
	}
	return describeReport(report)
}

type manageResult struct {
	Skills []managedSkill `json:"skills"`
}

type managedSkill struct {
	Name    string         `json:"name"`
	Status  install.Status `json:"status"`
	Source  string         `json:"source,omitempty"`
	Trust   string         `json:"trust,omitempty"`
	Verdict string         `json:"verdict,omitempty"`
}

// describeChange is describeReport, except that a skill which failed makes the whole answer an error.
func describeChange(report *install.Report, err error) (Result, error) {
	if err != nil {
		return Result{}, err
	}
	result, err := describeReport(report)
	if err == nil && report.Failed() {
		return Result{}, fault.Invalidf("%s", result.Text)
	}
	return result, err
}

func describeReport(report *install.Report) (Result, error) {
	var b strings.Builder
	rows := make([]managedSkill, len(report.Skills))
	for i, outcome := range report.Skills {
		rows[i] = managedSkill{Name: outcome.Name, Status: outcome.Status, Source: outcome.Source, Trust: outcome.Trust}

		facts := []string{string(outcome.Status), outcome.Source, outcome.Trust, outcome.Error}
		if outcome.IsCompanion() && len(outcome.NeededBy) > 0 && outcome.Status != install.Removed {
			facts = append(facts, "needed by "+text.List(outcome.NeededBy, "and"))
		}
		if len(outcome.NotFollowed) > 0 {
			facts = append(facts, text.Count(len(outcome.NotFollowed), "linked path")+" did not come along")
		}
		facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
		fmt.Fprintf(&b, "%s: %s\n", outcome.Name, text.Defused(text.Line(strings.Join(facts, "; "))))
		if len(outcome.NotInstalled) > 0 {
			parts := text.Defused(text.Line(strings.Join(outcome.NotInstalled, "; ")))
			fmt.Fprintf(&b, "Not installed from its plugin: %s\n", parts)
		}

		if outcome.Scan != nil {
			rows[i].Verdict = string(outcome.Scan.Verdict)
			b.WriteString(shortenScan(outcome.Scan).text())
		}
	}
	return resultOf(b.String(), manageResult{Skills: rows})
}
