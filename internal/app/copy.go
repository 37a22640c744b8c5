package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"sync/atomic"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

// Copied is what went from a home into a shared installation.
type Copied struct {
	Rows     int64    `json:"rows"`
	Archives int      `json:"archives"`
	Skills   int      `json:"skills"` // from agents' folders and the commons
	Notes    []string `json:"notes"`
}

// CopyTo copies this home's SQLite installation into an empty shared one, and changes
// nothing here. Archives go first, and each is read back; the rows go last, all or none.
func (a *App) CopyTo(ctx context.Context, to *App) (*Copied, error) {
	if !a.HasStore() {
		return nil, fmt.Errorf("there is no database at %s to copy", a.path)
	}
	to.mayCreate = nil // archives that are there already are this home's own, or from an earlier try
	db, err := a.Store(ctx)
	target, targetErr := to.Store(ctx)
	loads, loadsErr := a.Loads.Peek(ctx)
	if err = cmp.Or(err, targetErr, loadsErr); err == nil {
		err = target.CheckEmpty(ctx)
	}
	if err != nil {
		return nil, err
	}
	release, err := a.Archives.Hold(true) // no write lands here meanwhile
	if err != nil {
		return nil, err
	}
	defer release()
	c := &copying{from: a, to: to, store: db, gate: a.gateOver(db, a.CacheDir()), Copied: Copied{Notes: []string{}},
		plan: store.Copy{From: []*store.Store{db, loads}, Shelves: map[string]string{}, Rows: map[string][]store.Row{}, Pins: map[string][]string{}}}
	if err := c.shelves(ctx); err != nil {
		return nil, err
	}
	if err := c.archives(ctx); err != nil {
		return nil, err
	}
	if c.Rows, err = target.Import(ctx, c.plan); err != nil {
		return nil, err
	}
	return &c.Copied, c.placeSandboxes(ctx)
}

// placeSandboxes keeps those that are folders here from being written on every replica.
func (c *copying) placeSandboxes(ctx context.Context) error {
	agents, err := c.to.Agents(ctx)
	for _, agent := range agents {
		if s := agent.Sandbox; err == nil && s != nil && s.Node == "" && delivery.IsLocal(s.Backend) {
			_, err = c.to.SetAgent(ctx, gate.Person(), agent.ID, gate.AgentSettings{Sandbox: &store.Sandbox{}})
		}
	}
	return err
}

type copying struct {
	from, to *App
	store    *store.Store
	gate     *gate.Gate
	plan     store.Copy
	wanted   []string // the merge bases of installed skills, which may be gone
	Copied
}

func (c *copying) put(t *tree.Tree) error {
	err := c.to.Archives.Put(t)
	if err == nil {
		_, err = c.to.Archives.Get(t.ID()) // which checks the digest
	}
	return err
}

func (c *copying) archives(ctx context.Context) error {
	ids, err := c.store.NamedTrees(ctx)
	held, heldErr := c.store.HeldTrees(ctx)
	if err = cmp.Or(err, heldErr); err != nil {
		return err
	}
	ids = slices.Compact(slices.Sorted(slices.Values(slices.Concat(ids, c.wanted))))
	var missing atomic.Int64
	err = parallel.Try(len(ids), func(i int) error {
		t, err := c.from.Archives.Get(ids[i])
		if err != nil && !slices.Contains(held, ids[i]) {
			missing.Add(1)
			return nil //nolint:nilerr // only the past needs it, and a note says so
		} else if err != nil {
			return err
		}
		return cmp.Or(ctx.Err(), c.put(t))
	})
	if c.Archives = len(ids) - int(missing.Load()); missing.Load() > 0 {
		c.Notes = append(c.Notes, text.Count(int(missing.Load()), "archive")+" of past versions were missing or damaged here already")
	}
	return err
}

func (c *copying) shelves(ctx context.Context) error {
	folders := map[string][]string{registry.Commons: {c.from.Config.Commons.Path}, registry.Private(DefaultAgent): {c.from.Config.Skills.Dir, c.from.libraryDir()}}
	agents, _ := os.ReadDir(under(c.from.opts.Home, "agents")) // there may be none
	for _, e := range agents {
		if name := e.Name(); CheckAgent(name) == nil && name != DefaultAgent {
			folders[registry.Private(name)] = c.from.privateDirs(name)
		}
	}
	proposals, err := c.store.Proposals(ctx, 0)
	if err != nil {
		return err
	}
	for _, p := range proposals { // whose agent may have no folder yet
		c.plan.Shelves[p.Shelf] = registry.Private(p.Agent)
	}
	for _, dir := range c.from.privateDirs(DefaultAgent) {
		if found, _ := os.ReadDir(dir); len(found) > 0 && !slices.Contains(folders[registry.Private(DefaultAgent)], dir) {
			c.Notes = append(c.Notes, "left out "+dir+", which knack only reads; register the skills there that you need")
		}
	}
	for name, dirs := range folders {
		c.plan.Shelves[dirs[0]] = name
		taken := map[string]bool{}
		for _, dir := range slices.Compact(dirs) {
			pins, err := c.gate.Pins(c.gate.Shelf(dir))
			c.plan.Pins[name] = slices.AppendSeq(c.plan.Pins[name], maps.Keys(pins))
			if err = cmp.Or(err, c.folder(ctx, name, dir, false, taken), c.folder(ctx, name, dir, true, taken)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *copying) folder(ctx context.Context, name, dir string, archived bool, taken map[string]bool) error {
	if dir == "" {
		return nil
	}
	view, err := catalog.New([]catalog.Layer{c.from.shelfAt(catalog.Private, dir, archived)}, catalog.Settings{}).View(ctx)
	if err != nil {
		return err
	}
	for _, p := range view.Problems {
		c.Notes = append(c.Notes, p.String())
	}
	for _, winner := range view.Skills {
		for _, s := range append([]*catalog.Skill{winner}, winner.Shadows...) {
			at := cmp.Or(gate.RecordName(c.gate.Reader(c.gate.Shelf(dir)), s.Entry), s.Name)
			if archived {
				at = path.Join(shelf.Archive, at)
			}
			if taken[at] {
				c.Notes = append(c.Notes, "left out "+s.Location()+", which a namesake shadows")
				continue
			}
			taken[at] = true
			if err := cmp.Or(ctx.Err(), c.skill(name, at, s)); err != nil {
				return fmt.Errorf("%s: %w", s.Location(), err)
			}
		}
	}
	return nil
}

func (c *copying) skill(name, at string, s *catalog.Skill) error {
	state, err := c.gate.Copy(s)
	if err != nil {
		return err
	}
	facts, err := registry.Facts(at, state, c.gate.Limits())
	if err != nil {
		return err
	}
	if r := state.Receipt; r != nil && r.HasSource() && r.Revision != "" {
		c.wanted = append(c.wanted, r.Revision)
	}
	c.Skills++
	c.plan.Rows[name] = append(c.plan.Rows[name], store.Row{Path: at, Version: registry.VersionOf(state), Facts: facts, Updated: time.Unix(0, s.Doc.Mtime)})
	return c.put(state.Tree)
}
