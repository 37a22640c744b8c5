package doctor

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
)

// A client lists the skills in its own folders to its model, and cuts that list at a budget of
// characters. This file weighs each client's list, and plans which skills to move to the library,
// which only knack reads.

// A charge is what one skill takes of a client's budget.
type charge struct {
	name   string
	folder string // with every link followed
	cost   int
}

// A movePlan is one plan for all clients, since they often share a folder through links.
type movePlan struct {
	view    *catalog.View
	library string
	project string              // whose skills cannot be moved; "" for none
	paths   map[string][]string // for each skill's folder, the paths by which clients reach it
	moving  map[string]bool     // the folders that the plan moves
}

// checkClients adds a check for each client that has a budget. Where folders were named in place of
// discovery, their skills are weighed as if they were the client's.
func (d *Doctor) checkClients(ctx context.Context, h *Health, view *catalog.View) error {
	plan := &movePlan{
		view:    view,
		library: cmp.Or(d.Folders.Library(), "library"),
		paths:   map[string][]string{},
		moving:  map[string]bool{},
	}
	verb := "would list"
	if d.Folders.Discover {
		verb = "lists"
		plan.project = disk.RealPath(d.Folders.Root())
	}

	// Every client's paths must be known before any move is planned.
	charges := map[*client.Client][]charge{}
	for _, c := range client.All {
		if !d.Folders.Discover {
			charges[c] = plan.chargesOfView(c, view)
			continue
		}
		listed, err := d.Catalogs.ListedBy(ctx, c)
		if err != nil {
			return err
		}
		dropTurnedOff(listed, c.ReadMarks(d.Folders.Places()))
		charges[c] = plan.chargesOnDisk(c, listed)
	}

	for _, c := range client.All {
		if c.Budget() > 0 {
			h.add(plan.checkClient(c, verb, charges[c]))
		}
	}
	return d.checkUnused(ctx, h, plan)
}

// dropTurnedOff removes the skills that a client's settings turn off, which take none of its budget.
func dropTurnedOff(listed map[string][]stack.DiskCopy, marks client.Marks) {
	if marks.IsEmpty() {
		return
	}
	isOn := func(onDisk stack.DiskCopy) bool { return marks.TurnOff(onDisk.ForClient()) == "" }
	for name, copies := range listed {
		if !slices.ContainsFunc(copies, isOn) {
			delete(listed, name)
		}
	}
}

func (p *movePlan) chargesOfView(c *client.Client, view *catalog.View) []charge {
	if c.Budget() == 0 {
		return nil
	}
	var charges []charge
	for s := range view.Visible(catalog.Model) {
		cost := c.Cost(s.Name, s.Description, s.Shelf.Path(s.Document()))
		charges = append(charges, charge{name: s.Name, folder: p.notePath(s.Location()), cost: cost})
	}
	return charges
}

// chargesOnDisk charges a name once, however many copies have it.
func (p *movePlan) chargesOnDisk(c *client.Client, listed map[string][]stack.DiskCopy) []charge {
	var charges []charge
	for _, copies := range listed {
		first := copies[0]
		cost := c.Cost(first.Name, first.Description, first.Folder.Path(first.Document()))
		charges = append(charges, charge{name: first.Name, folder: p.notePath(first.Location()), cost: cost})

		for _, other := range copies[1:] {
			p.notePath(other.Location())
		}
	}
	return charges
}

// notePath records a path by which a client reaches a skill, and returns the skill's real folder.
func (p *movePlan) notePath(path string) string {
	folder := disk.RealPath(path)
	if !slices.Contains(p.paths[folder], path) {
		p.paths[folder] = append(p.paths[folder], path)
	}
	return folder
}

func (p *movePlan) inProject(folder string) bool {
	return p.project != "" && strings.HasPrefix(folder, p.project+string(filepath.Separator))
}

// checkClient weighs one client's list. If that is over the budget, it adds skills to the plan
// until the rest fit, and returns an item for each.
func (p *movePlan) checkClient(c *client.Client, verb string, charges []charge) (Check, []Item) {
	var total, staying, moving int
	for _, ch := range charges {
		total += ch.cost
		if p.moving[ch.folder] {
			moving++
		} else {
			staying += ch.cost
		}
	}
	message := fmt.Sprintf("%s %s by itself: %s of its %s characters",
		verb, text.Count(len(charges), "skill"), text.Number(total), text.Number(c.Budget()))
	if total <= c.Budget() {
		return Check{Topic: c.Title, Level: OK, Message: message}, nil
	}

	// The costliest go first, so that the fewest have to move.
	slices.SortFunc(charges, func(a, b charge) int { return cmp.Or(b.cost-a.cost, strings.Compare(a.name, b.name)) })
	var items []Item
	for _, ch := range charges {
		if staying <= c.Budget() || p.moving[ch.folder] || p.inProject(ch.folder) {
			continue
		}
		p.moving[ch.folder] = true
		staying -= ch.cost
		moving++
		items = append(items, Item{
			Names:   []string{ch.name},
			Path:    ch.folder,
			Message: fmt.Sprintf("%s: %s characters", ch.name, text.Number(ch.cost)),
			Remedy:  p.moveCommand(ch),
		})
	}

	advice := "move " + text.Count(moving, "skill") + " to"
	if staying > c.Budget() {
		advice = "the project's own skills are too many: shorten their descriptions, or keep some in"
	}
	return Check{
		Topic:   c.Title,
		Level:   Warning,
		Message: message + ", so it cuts or drops some",
		Remedy:  fmt.Sprintf("%s %s, which only knack reads; then: knack connect %s", advice, p.library, c.ID),
	}, items
}

// moveCommand returns the command that moves a skill to the library. It gives the skill's path where
// the name would mean another skill.
func (p *movePlan) moveCommand(ch charge) string {
	named := ch.name
	namesakes := p.view.Namesakes(ch.name)
	if len(namesakes) == 0 || disk.RealPath(namesakes[0].Location()) != ch.folder {
		named = p.paths[ch.folder][0]
	}
	return "knack move " + text.ShellWord(named) + " --library"
}
