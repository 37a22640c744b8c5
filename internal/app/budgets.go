package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/text"
)

func (a *App) checkIndex(h *Health, view *catalog.View) {
	const charactersPerToken = 4
	index := view.Index(nil)
	size := text.Length(index.Text)
	message := fmt.Sprintf("%s of %s characters (about %s tokens) for %s", text.Number(size), text.Number(a.Config.Skills.IndexBudget),
		text.Number(size/charactersPerToken), text.Count(index.Listed(), "skill"))
	if index.Omitted > 0 {
		message += fmt.Sprintf("; search finds the other %s", text.Number(index.Omitted))
	}
	h.add(Check{Topic: "index", Level: OK, Message: message}, nil)
}

// A charge is what one skill takes of a client's budget.
type charge struct {
	name, path string
	cost       int
}

// checkClients weighs what each client lists from its own folders. Folders that
// were named instead are weighed as if they were the client's.
func (a *App) checkClients(ctx context.Context, h *Health, view *catalog.View) error {
	for _, c := range client.All {
		if c.Budget() == 0 {
			continue
		}
		var charges []charge
		verb := "would list"
		if a.opts.Discover {
			listed, err := a.listedBy(ctx, c)
			if err != nil {
				return err
			}
			verb = "lists"
			for _, copies := range listed {
				d := copies[0]
				charges = append(charges, charge{d.Name, d.folder.Path(d.Path), c.Cost(d.Name, d.Description, d.folder.Path(d.Document()))})
			}
		} else {
			for s := range view.Visible(catalog.Model) {
				charges = append(charges, charge{s.Name, s.Location(), c.Cost(s.Name, s.Description, s.Shelf.Path(s.Document()))})
			}
		}
		a.checkClient(h, c, verb, charges)
	}
	return nil
}

func (a *App) checkClient(h *Health, c *client.Client, verb string, charges []charge) {
	total := 0
	for _, ch := range charges {
		total += ch.cost
	}
	check := Check{Topic: c.Title, Level: OK, Message: fmt.Sprintf("%s %s by itself: %s of its %s characters",
		verb, text.Count(len(charges), "skill"), text.Number(total), text.Number(c.Budget()))}
	if total <= c.Budget() {
		h.add(check, nil)
		return
	}
	// The costliest go first, so that the fewest have to move.
	slices.SortFunc(charges, func(a, b charge) int { return cmp.Or(b.cost-a.cost, strings.Compare(a.name, b.name)) })
	var items []Item
	library := cmp.Or(a.LibraryDir(), "$KNACK_HOME/library")
	for _, ch := range charges {
		if total <= c.Budget() {
			break
		}
		total -= ch.cost
		items = append(items, Item{[]string{ch.name}, ch.path, fmt.Sprintf("%s: %s characters", ch.name, text.Number(ch.cost)), moveCommand(ch.path, library)})
	}
	check.Level, check.Message = Warning, check.Message+", so it cuts or drops some"
	check.Remedy = fmt.Sprintf("move %s to %s, which only knack reads; then: knack connect %s", text.Count(len(items), "skill"), library, c.ID)
	h.add(check, items)
}

// moveCommand overwrites nothing. A link is made again, as moving a relative one breaks it.
func moveCommand(path, dir string) string {
	from, to := text.ShellWord(path), text.ShellWord(dir)
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == os.ModeSymlink {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			return fmt.Sprintf("mkdir -p %s && ln -s %s %s/ && rm %s", to, text.ShellWord(target), to, from)
		}
	}
	return fmt.Sprintf("mkdir -p %s && mv -n %s %s/", to, from, to)
}
