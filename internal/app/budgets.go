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
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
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
	name   string
	folder string // past any link
	cost   int
}

// A move is one plan for all clients, since they often share a folder by links.
type move struct {
	library, project string
	paths            map[string][]string // by which clients reach each folder
	planned          map[string]bool
}

// checkClients weighs what each client lists from its own folders. Folders that
// were named instead are weighed as if they were the client's.
func (a *App) checkClients(ctx context.Context, h *Health, view *catalog.View) error {
	m := &move{library: cmp.Or(a.libraryDir(), "library"), paths: map[string][]string{}, planned: map[string]bool{}}
	charges, verb := make([][]charge, len(client.All)), "would list"
	add := func(i int, name, description, path, document string) charge {
		folder := realPath(path)
		if !slices.Contains(m.paths[folder], path) {
			m.paths[folder] = append(m.paths[folder], path)
		}
		return charge{name, folder, client.All[i].Cost(name, description, document)}
	}
	for i, c := range client.All {
		if !a.opts.Discover {
			for s := range view.Visible(catalog.Model) {
				if c.Budget() > 0 {
					charges[i] = append(charges[i], add(i, s.Name, s.Description, s.Location(), s.Shelf.Path(s.Document())))
				}
			}
			continue
		}
		listed, err := a.listedBy(ctx, c)
		if err != nil {
			return err
		}
		verb, m.project = "lists", realPath(a.Project())
		for _, copies := range listed {
			for n, d := range copies {
				if ch := add(i, d.Name, d.Description, d.folder.Path(d.Path), d.folder.Path(d.Document())); n == 0 {
					charges[i] = append(charges[i], ch)
				}
			}
		}
	}
	for i, c := range client.All {
		if c.Budget() > 0 {
			m.checkClient(h, c, verb, charges[i])
		}
	}
	return nil
}

func realPath(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil && path != "" {
		return target
	}
	return path
}

func (m *move) inProject(folder string) bool {
	return m.project != "" && strings.HasPrefix(folder, m.project+string(filepath.Separator))
}

func (m *move) checkClient(h *Health, c *client.Client, verb string, charges []charge) {
	total, left, moving := 0, 0, 0
	for _, ch := range charges {
		if total += ch.cost; m.planned[ch.folder] {
			moving++
		} else {
			left += ch.cost
		}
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
	for _, ch := range charges {
		if left > c.Budget() && !m.planned[ch.folder] && !m.inProject(ch.folder) {
			left, moving, m.planned[ch.folder] = left-ch.cost, moving+1, true
			items = append(items, Item{[]string{ch.name}, ch.folder, fmt.Sprintf("%s: %s characters", ch.name, text.Number(ch.cost)), m.command(ch.folder)})
		}
	}
	advice := "move " + text.Count(moving, "skill") + " to"
	if left > c.Budget() {
		advice = "the project's own skills are too many: shorten their descriptions, or keep some in"
	}
	check.Level, check.Message = Warning, check.Message+", so it cuts or drops some"
	check.Remedy = fmt.Sprintf("%s %s, which only knack reads; then: knack connect %s", advice, m.library, c.ID)
	h.add(check, items)
}

// command moves a folder, or links it if it belongs elsewhere, and removes the
// clients' links to it. It overwrites nothing.
func (m *move) command(folder string) string {
	to := filepath.Join(m.library, filepath.Base(folder))
	if _, err := os.Lstat(to); err == nil && realPath(to) != folder {
		return fmt.Sprintf("the library has another of that name; keep one: diff -r %s %s", text.ShellWord(folder), text.ShellWord(to))
	}
	steps, how := []string{"mkdir -p " + text.ShellWord(m.library)}, "ln -s"
	var links []string
	for _, path := range m.paths[folder] {
		if info, err := os.Lstat(path); err == nil && info.Mode().Type() == os.ModeSymlink {
			links = append(links, text.ShellWord(path))
		} else {
			how = "mv -n"
		}
	}
	if realPath(to) != folder {
		steps = append(steps, fmt.Sprintf("%s %s %s/", how, text.ShellWord(folder), text.ShellWord(m.library)))
	}
	// Without its receipt it would pass for a person's own.
	if receipt := origin.ReceiptPath(filepath.Dir(folder), filepath.Base(folder)); disk.Exists(receipt) {
		receipts := text.ShellWord(origin.ReceiptDir(m.library))
		steps = append(steps, fmt.Sprintf("mkdir -p %s && mv -n %s %[1]s/", receipts, text.ShellWord(receipt)))
	}
	if links != nil {
		steps = append(steps, "rm -f "+strings.Join(links, " "))
	}
	return strings.Join(steps, " && ")
}
