package api_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/testkit"
)

const (
	thisAgent  = "a1"
	otherAgent = "a2"
)

var admin = api.Caller{Role: api.Admin, Name: "admin"}

// A world is one installation on SQLite, with a project.
type world struct {
	ctx     context.Context
	fatalf  func(format string, args ...any)
	home    string
	scope   string
	app     *app.App
	gate    *gate.Gate
	service *api.Service
}

func newWorld(t *testing.T, scope string) *world {
	w := &world{ctx: t.Context(), fatalf: t.Fatalf, scope: scope}
	w.home = testkit.Dir(t, testkit.Files{"project/.git/HEAD": ""})
	w.open()
	return w
}

func (w *world) open() {
	var err error
	w.app, err = app.Open(app.Options{
		Home:     w.path(".knack"),
		UserHome: w.home,
		WorkDir:  w.path("project"),
		Discover: true,
		Tune:     func(c *config.Config) { c.Skills.Scope = w.scope },
	})
	w.must(err)
	w.gate, err = w.app.Gate(w.ctx)
	w.must(err)
	w.service = api.NewService(w.app, "", "test")
}

func (w *world) close() { w.must(w.app.Close()) }

func (w *world) must(err error) {
	if err != nil {
		w.fatalf("%v", err)
	}
}

func (w *world) path(rel string) string { return filepath.Join(w.home, filepath.FromSlash(rel)) }

func (w *world) as(caller api.Caller) *api.Call { return &api.Call{Service: w.service, Caller: caller} }

func named(agent, name string) api.NameInput {
	return api.NameInput{Scoped: api.Scoped{Agent: agent}, Name: name}
}

func (w *world) view(agent string) *catalog.View {
	_, err := w.app.Registry.Now(w.ctx)
	w.must(err)
	c, err := w.app.Catalog(agent)
	w.must(err)
	view, err := c.View(w.ctx)
	w.must(err)
	return view
}

// find returns nil if the agent has no skill of that name.
func (w *world) find(agent, name string) *catalog.Skill {
	view := w.view(agent)
	if !view.Has(name) {
		return nil
	}
	found, err := view.Find(name, catalog.Person)
	w.must(err)
	return found
}

// descriptionOf gives each name words of its own, so that no two skills pass for copies of each other.
func descriptionOf(name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("Handles w%x w%x w%x w%x.", sum[0:3], sum[3:6], sum[6:9], sum[9:12])
}

func (w *world) files(name, lastLine string, more ...tree.File) *tree.Tree {
	document := testkit.Skill(name, descriptionOf(name)) + lastLine + "\n"
	files, err := tree.New(append(more, tree.Plain("SKILL.md", []byte(document), false)))
	w.must(err)
	return files
}

// installed returns files with the receipt of an installation by an actor.
func installed(files *tree.Tree, by gate.Actor) shelf.State {
	receipt := &origin.Record{
		Source:   "https://example.invalid/skills.git",
		Kind:     "git",
		Digest:   files.Digest().String(),
		Revision: files.Revision().String(),
		Author:   by.Name(),
	}
	return shelf.State{Tree: files, Origin: shelf.Origin{Receipt: receipt}}
}

// commit asks the gate to put a state at a name, with every consent that can be given.
func (w *world) commit(
	actor gate.Actor, ref shelf.Ref, action gate.Action, name string, next shelf.State,
) (int64, error) {
	old, err := w.gate.Reader(ref).Read(name, name, nil)
	w.must(err)
	if ref.Kind() == shelf.System && next.Tree != nil {
		next.Registered = &origin.Registration{Name: name, Description: descriptionOf(name)}
	}

	operation := w.gate.Begin(actor, ref, action)
	checked, err := operation.Check(w.ctx, shelf.Change{Path: name, Name: name, Old: old, New: next})
	if err != nil {
		return 0, err
	}
	checked.Accept(gate.Consent{Danger: true, Incomplete: true, SelfRunning: true})
	return operation.Commit(w.ctx, checked)
}

// register links a folder into the registry.
func (w *world) register(actor gate.Actor, id, folder string) error {
	f, err := w.app.Fleet(w.ctx, actor)
	w.must(err)
	registration := fleet.Registration{ID: id, Name: id, Description: descriptionOf(id), Path: folder, Link: true}
	_, err = f.Register(w.ctx, registration)
	return err
}

func (w *world) assign(actor gate.Actor, agent, skill string, to gate.AssignmentState) error {
	_, err := w.gate.Assign(w.ctx, actor, gate.AssignmentChange{Agent: agent, Skill: skill, To: to})
	return err
}
