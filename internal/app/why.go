package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// A Level says how much a check matters.
type Level string

// The levels.
const (
	Info    Level = "info"
	OK      Level = "ok"
	Warning Level = "warning"
	Blocked Level = "blocked"
)

// Elsewhere is the topic of a check that names a folder which the agent does not read.
const Elsewhere = "elsewhere"

// A Check is one fact that bears on whether an agent can use a skill.
type Check struct {
	Topic   string `json:"topic"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`
}

// An Explanation says why an agent can or cannot use a skill.
type Explanation struct {
	Name   string  `json:"name"`
	Found  bool    `json:"found"`
	Usable bool    `json:"usable"` // the model can load it
	Checks []Check `json:"checks"`
}

func (x *Explanation) add(topic string, level Level, message, remedy string) {
	x.Checks = append(x.Checks, Check{topic, level, message, remedy})
}

// Why explains one name in a catalog, as served to a client, which may be nil.
func (a *App) Why(ctx context.Context, agent string, c *catalog.Catalog, name string, to *client.Client) (*Explanation, error) {
	x := &Explanation{Name: name}
	if c.Settings().Disabled {
		x.add("settings", Blocked, "skills are disabled: skills.enabled is false", "knack config set skills.enabled true")
		return x, nil
	}
	view, err := c.Rescan(ctx, name)
	if err != nil {
		return nil, err
	}

	loaded, err := view.Load(name, catalog.Person)
	miss, isMissing := errors.AsType[*catalog.NotFoundError](err)
	if isMissing {
		isWithheld := x.explainWithheld(view, name, Blocked)
		isBroken := x.explainProblems(view, name, Blocked)
		if !isWithheld && !isBroken && !a.explainArchived(ctx, x, agent) {
			a.explainMiss(x, c, view, miss)
		}
		return x, nil
	}
	if err != nil {
		x.add("unreadable", Blocked, err.Error(), "")
		return x, nil
	}

	s := loaded.Listed
	x.Name = loaded.Name
	x.Found = true
	x.Usable = !loaded.UserOnly
	x.add("found", OK, fmt.Sprintf("%s (%s, %s)", s.Location(), s.Tier, loaded.Trust), "")
	if loaded.Trust == catalog.Community {
		message := s.WhyThirdParty() + ", and has not been reviewed, so the model gets it marked as untrusted"
		x.add("trust", Warning, message, reviewCommand(s))
	}
	x.explainWithheld(view, loaded.Name, Warning)
	a.explainAge(ctx, x, agent, s)
	x.explainProblems(view, loaded.Name, Warning)
	for _, lower := range s.Shadows {
		remedy := "to use both, give one another name"
		if lower.Exposure == catalog.Sandboxed && lower.Trust() == catalog.Community {
			remedy = "a sandbox's skill ranks last until it is reviewed: " + reviewCommand(lower)
		}
		message := fmt.Sprintf("the %s copy at %s is shadowed by this one", lower.Tier, lower.Location())
		x.add("shadowed", Warning, message, remedy)
	}
	for _, w := range loaded.Warnings {
		x.add("repaired", Warning, w.String(), w.Remedy+"; or try: knack validate --fix "+loaded.Name)
	}
	if loaded.Summarized {
		x.add("summary", Warning, fmt.Sprintf("it has no description, so its first line stands in: %q", loaded.Description),
			"add a description that says when to use it")
	}
	x.explainNeeds(loaded)
	if loaded.UserOnly {
		x.explainHidden(loaded)
		return x, nil
	}
	return x, a.explainIndex(ctx, x, view, s, to)
}

func (x *Explanation) explainProblems(view *catalog.View, name string, level Level) (found bool) {
	for _, p := range view.ProblemsNamed(name) {
		f := author.Unreadable(p.Reason)
		x.add("unreadable", level, fmt.Sprintf("%s is skipped: %s", p.Path, f.Message), f.Remedy)
		found = true
	}
	return found
}

func (a *App) explainMiss(x *Explanation, c *catalog.Catalog, view *catalog.View, miss *catalog.NotFoundError) {
	x.add("not found", Blocked, miss.Error(), "")
	if c.Pinned() {
		x.add("pinned", Info, "the agent has only the skills that its references pin", "write them again with: knack refs --json")
		return
	}
	slug := skill.Slug(miss.Name)
	for _, outer := range view.Skills {
		for _, path := range []string{under(outer.Location(), slug), under(outer.Location(), "skills", slug)} {
			if _, err := os.Stat(under(path, layout.Entry)); err == nil && slug != "" {
				x.add("layout", Blocked, fmt.Sprintf("%s lies inside the skill %s, and so is part of it", path, outer.Name), "move it beside that skill")
			}
		}
	}
	var searched []string
	for _, layer := range c.Layers() {
		searched = append(searched, layer.Shelf.Path("."))
		if path := layer.Shelf.Path(slug); slug != "" && isDir(path) {
			x.add("layout", Blocked, fmt.Sprintf("%s has no %s", path, layout.Entry), "name its document "+layout.Entry)
		}
	}
	if a.opts.Discover && slug != "" {
		for _, dir := range append(client.AllSkillDirs(a.Places()), a.Config.Commons.Path) {
			if path := under(dir, slug); isDir(path) && !slices.Contains(searched, dir) {
				x.add(Elsewhere, Warning, fmt.Sprintf("%s exists, but this agent does not read that folder", path),
					"move it to a folder below, or add its folder to skills.extra_dirs; a project's folders count once it has .git")
			}
		}
	}
	for _, layer := range c.Layers() {
		x.add("searched", Info, fmt.Sprintf("%s (%s)", layer.Shelf.Path("."), layer.Tier), "")
	}
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (x *Explanation) explainNeeds(loaded *catalog.Loaded) {
	if len(loaded.Missing) == 0 && !loaded.Requires.IsZero() {
		x.add("needs", OK, "all that it requires is here", "")
	}
	for _, need := range loaded.Missing {
		x.add("needs", Warning, fmt.Sprintf("%s is missing; the skill still loads, with a note", need), remedyFor(need))
	}
}

func remedyFor(need catalog.Need) string {
	remedy := map[string]string{
		"variable": "set it where knack runs: export " + text.ShellWord(need.Name) + "=...",
		"command":  "install " + need.Name + ", or add it to PATH",
		"skill":    "add the skill " + need.Name,
		"platform": "use the skill on " + need.Name,
	}[need.Kind]
	if need.Help != "" {
		remedy += " (" + text.Shorten(need.Help, 200) + ")"
	}
	return remedy
}

func (x *Explanation) explainHidden(loaded *catalog.Loaded) {
	x.add("hidden", Blocked, "it is user-only, so the model cannot see, find or load it",
		"to show it, remove user_only, disable-model-invocation and allow_implicit_invocation: false")
	for _, gap := range client.HidingGaps(loaded.Skill) {
		x.add("clients", Warning, gap.Message, gap.Remedy)
	}
}

func (a *App) explainIndex(ctx context.Context, x *Explanation, view *catalog.View, s *catalog.Skill, to *client.Client) error {
	omit, err := a.OmitFor(ctx, to)
	if err != nil {
		return err
	}
	if to != nil && (omit == nil || !omit(s)) && !to.Connected(a.Places()) {
		x.add("client", Warning, to.Title+" does not read that folder, and its settings do not name knack", "knack connect "+to.ID)
	}
	settings := a.Config.Skills
	index := view.Index(omit)
	budget := fmt.Sprintf("the index's budget of %s characters", text.Number(settings.IndexBudget))
	const raise = "raise skills.index_budget, or move the skill to a higher tier"
	switch showing := index.Showing(s); {
	case omit != nil && omit(s):
		if s.Trust() == catalog.Community {
			x.add("trust", Warning, to.Title+" reads it from disk, and so without that mark", "knack review "+s.Name)
		}
		return a.explainDiskCopy(ctx, x, s, to)
	case showing == catalog.Whole:
		x.add("index", OK, "listed with its whole description", "")
	case showing == catalog.Shortened:
		x.add("index", OK, "listed with its description shortened to fit "+budget, "")
	case showing == catalog.NameOnly:
		x.add("index", Warning, "listed by name only, to fit "+budget, raise)
	case settings.TopK != nil && index.Listed() == *settings.TopK:
		x.add("index", Warning, fmt.Sprintf("left out of the index, because skills.top_k is %d; list_skills still finds it", *settings.TopK),
			"knack config unset skills.top_k")
	default:
		x.add("index", Warning, fmt.Sprintf("left out: %s of %s skills fit %s; list_skills still finds it",
			text.Number(index.Listed()), text.Number(index.Listed()+index.Omitted), budget), raise)
	}
	return nil
}

func (a *App) explainDiskCopy(ctx context.Context, x *Explanation, s *catalog.Skill, to *client.Client) error {
	listed, err := a.listedBy(ctx, to)
	copies := listed[s.Name]
	if len(copies) == 0 || slices.ContainsFunc(copies, func(c diskCopy) bool { return c.Doc == s.Doc }) {
		x.add("index", OK, to.Title+" lists it from disk, so knack's index leaves it out", "")
	} else {
		x.add("index", Warning, fmt.Sprintf("%s lists its namesake at %s instead, so knack's index leaves it out", to.Title, copies[0].folder.Path(copies[0].Path)),
			"rename or remove one of the two")
	}
	return err
}

func (a *App) explainArchived(ctx context.Context, x *Explanation, agent string) (found bool) {
	archived, _ := a.Archived(ctx, agent) // then it is not found, which is said too
	for _, s := range archived {
		if s.Name == skill.Slug(x.Name) {
			x.add("archived", Blocked, "it is archived at "+s.Location()+"; 'knack curator report' says why", "knack restore "+s.Name)
			found = true
		}
	}
	return found
}

func (a *App) explainAge(ctx context.Context, x *Explanation, agent string, s *catalog.Skill) {
	if a.Pins(agent)[s.Name] {
		x.add("pin", Info, "it is pinned, so the curator leaves it alone and the index gives it room first", "")
	} else if a.States(ctx, agent)(s) == curator.Stale {
		x.add("stale", Warning, "it has gone unused, and the curator will archive it if that lasts", "use it, or: knack pin "+s.Name)
	}
}
