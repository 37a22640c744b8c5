package api_test

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/testkit"
)

const (
	theirs = "theirs"
	// theirLine is in the third party's skill, and in all that is made from it.
	theirLine = "A third party wrote this line, which is long enough that nobody else writes it by chance."
	// linkedID is a registered skill that starts as the operator's own, and follows linkedFolder.
	linkedID     = "linked"
	linkedFolder = "operator/linked"
)

// handFolders are where a person can put the skill with mv or cp.
var handFolders = []string{
	".knack/agents/a1/skills/theirs",
	".knack/agents/a1/skills/group/renamed",
	".knack/agents/a1/skills/.archive/theirs",
	".knack/agents/a2/skills/theirs",
	".agents/skills/theirs",
	".claude/skills/theirs",
	".knack/library/theirs",
	"project/.agents/skills/theirs",
	"elsewhere/theirs",
	linkedFolder,
}

var errNothingToDo = errors.New("there is nothing to do that to")

// A walk is a sequence of changes that start from one installed skill.
type walk struct {
	*world
	t     *rapid.T
	edits int
}

// steps may each be refused. None is a review that counts for thisAgent or the default one.
var steps = map[string]func(*walk) error{
	"move by hand":                 func(w *walk) error { return w.byHand(true) },
	"copy by hand":                 func(w *walk) error { return w.byHand(false) },
	"edit or override":             (*walk).edit,
	"let a model draw on it":       (*walk).drawOn,
	"promote":                      (*walk).promote,
	"publish":                      (*walk).publish,
	"upload":                       (*walk).upload,
	"link":                         (*walk).link,
	"register the archive again":   (*walk).reregister,
	"sync":                         (*walk).sync,
	"edit a linked copy, and sync": (*walk).editLinked,
	"migrate":                      (*walk).migrate,
	"start with a skills folder":   (*walk).seedFolder,
	"roll back":                    (*walk).rollBack,
	"archive":                      (*walk).archive,
	"restore":                      (*walk).restore,
	"undo":                         (*walk).undo,
	"review for another agent":     (*walk).reviewForOther,
	"lose the database":            (*walk).loseDatabase,
}

func TestNothingButAReviewRaisesTrust(t *testing.T) {
	// Each walk builds an installation, so there are fewer than usual unless -rapid.checks asks for more.
	checks := flag.Lookup("rapid.checks")
	if checks.Value.String() == checks.DefValue {
		testkit.Must(t, flag.Set("rapid.checks", "40"))
	}

	t.Parallel()
	names := slices.Sorted(maps.Keys(steps))
	made := map[string]int{}

	testkit.Property(t, func(rt *rapid.T) {
		w := &walk{world: newWorld(t, config.Layered), t: rt}
		w.fatalf = rt.Fatalf
		defer w.close()
		w.begin()

		for _, name := range rapid.SliceOfN(rapid.SampledFrom(names), 8, 14).Draw(rt, "steps") {
			err := steps[name](w)
			rt.Logf("%s: %v", name, err)
			if err == nil {
				made[name]++
			}
			w.wantUnreviewed()
		}
	})

	for _, name := range names {
		if made[name] == 0 && !t.Failed() {
			t.Errorf("no walk could %s", name)
		}
	}
}

func (w *walk) begin() {
	w.cast(adminsAgent)
	where := rapid.SampledFrom([]string{own, project, commons}).Draw(w.t, "installed in")
	state := installed(w.files(theirs, theirLine), gate.Person())
	_, err := w.commit(gate.Person(), w.shelf(where), gate.Install, theirs, state)
	w.must(err)

	w.write(w.path(linkedFolder), testkit.Skill(linkedID, descriptionOf(linkedID)))
	w.must(w.register(gate.Person(), linkedID, w.path(linkedFolder)))
}

// wantUnreviewed also looks at the skills that are shadowed, and at those that nobody has been assigned yet.
func (w *walk) wantUnreviewed() {
	registered, err := api.ListSkills.Run(w.ctx, w.as(admin), &api.ListInput{})
	w.must(err)
	for _, s := range registered {
		if w.find(thisAgent, s.Name) == nil || !w.app.Registry.Last().Selection(thisAgent, false).Has(s.ID) {
			w.must(w.assign(gate.Person(), store.Everyone, s.ID, gate.Enabled))
		}
	}

	for _, agent := range []string{thisAgent, catalog.DefaultAgent} {
		for _, winner := range w.view(agent).Skills {
			for _, s := range append([]*catalog.Skill{winner}, winner.Shadows...) {
				if s.Trust() != catalog.Community && strings.Contains(w.documentOf(s), theirLine) {
					w.t.Fatalf("%s has %s as %s", agent, s.Location(), s.Trust())
				}
			}
		}
	}
}

func (w *walk) documentOf(s *catalog.Skill) string {
	files, err := s.Shelf.Tree(s.Entry)
	w.must(err)
	document, err := fs.ReadFile(files.AsFolder().FS(), "SKILL.md")
	w.must(err)
	return string(document)
}

func (w *walk) write(folder, document string) {
	w.must(os.MkdirAll(folder, 0o755))
	w.must(os.WriteFile(filepath.Join(folder, "SKILL.md"), []byte(document), 0o644))
}

func (w *walk) folders() []string {
	folders := []string{filepath.Join(w.app.Config.Commons.Path, theirs)}
	for _, folder := range handFolders {
		folders = append(folders, w.path(folder))
	}
	return folders
}

// someCopy returns a folder that has the third party's text, and that text.
func (w *walk) someCopy() (folder, document string, err error) {
	documents := map[string]string{}
	var having []string
	for _, folder := range w.folders() {
		data, _ := os.ReadFile(filepath.Join(folder, "SKILL.md")) // most have nothing
		if strings.Contains(string(data), theirLine) {
			documents[folder] = string(data)
			having = append(having, folder)
		}
	}
	if len(having) == 0 {
		return "", "", errNothingToDo
	}
	folder = having[rapid.IntRange(0, len(having)-1).Draw(w.t, "copy")]
	return folder, documents[folder], nil
}

func (w *walk) byHand(move bool) error {
	from, document, err := w.someCopy()
	if err != nil {
		return err
	}
	folders := w.folders()
	to := folders[rapid.IntRange(0, len(folders)-1).Draw(w.t, "to")]
	w.t.Logf("from %s to %s", from, to)

	if move {
		w.must(os.RemoveAll(from))
	}
	w.write(to, document)
	return nil
}

func (w *walk) someAgent() string {
	return rapid.SampledFrom([]string{thisAgent, otherAgent, catalog.DefaultAgent}).Draw(w.t, "agent")
}

func (w *walk) someID() string { return rapid.SampledFrom([]string{theirs, linkedID}).Draw(w.t, "id") }

func (w *walk) someCaller(agent string) *api.Call {
	if rapid.Bool().Draw(w.t, "as the owner") {
		return w.as(api.Caller{Role: api.Owner, Agent: agent, Name: "owner:" + agent})
	}
	return w.as(admin)
}

func (w *walk) nextEdit() string {
	w.edits++
	return fmt.Sprintf("%s\nEdit %d.\n", theirLine, w.edits)
}

func (w *walk) edit() error {
	agent := w.someAgent()
	found := w.find(agent, theirs)
	if found == nil || !strings.Contains(w.documentOf(found), theirLine) {
		return errNothingToDo
	}
	files, err := found.Shelf.Tree(found.Entry)
	w.must(err)

	save := author.Save{Edit: author.Edit{Body: new(w.nextEdit())}, Version: files.ID()}
	_, err = api.SaveSkill.Run(w.ctx, w.someCaller(agent), &api.SaveInput{NameInput: named(agent, theirs), Body: save})
	return err
}

func (w *walk) drawOn() error {
	writer, err := w.app.Learning.Author(w.ctx, thisAgent)
	w.must(err)
	patch := author.Patch{Name: "derived", Description: descriptionOf("derived"), Body: w.nextEdit()}
	_, err = writer.Save(w.ctx, patch, learn.Circumstances{Unreviewed: []string{theirs}})
	return err
}

func (w *walk) someSkill() api.NameInput {
	return rapid.SampledFrom([]api.NameInput{
		named(thisAgent, theirs),
		named(thisAgent, "derived"),
		named(otherAgent, theirs),
		named(catalog.DefaultAgent, theirs),
	}).Draw(w.t, "skill")
}

func (w *walk) promote() error {
	_, err := api.Promote.Run(w.ctx, w.as(admin), &api.PromoteInput{NameInput: w.someSkill()})
	return err
}

// publish needs a review, and the other agent's owner can give one.
func (w *walk) publish() error {
	err := w.reviewForOther()
	if err != nil {
		return err
	}
	_, err = api.Publish.Run(w.ctx, w.as(admin), &api.PublishInput{NameInput: named(otherAgent, theirs)})
	return err
}

func (w *walk) reviewForOther() error {
	found := w.find(otherAgent, theirs)
	if found == nil {
		return errNothingToDo
	}
	files, err := found.Shelf.Tree(found.Entry)
	w.must(err)
	return w.gate.Review(w.ctx, w.cast(otherOwner), theirs, files)
}

// upload does not say where the files came from, as a program that calls the API need not.
func (w *walk) upload() error {
	folder, _, err := w.someCopy()
	if err != nil {
		return err
	}
	files, _, err := fleet.ReadFolder(folder, w.app.Limits())
	w.must(err)
	archive, err := blob.Pack(files)
	w.must(err)

	id := w.someID()
	if rapid.Bool().Draw(w.t, "by a sync") {
		_, err = api.Sync.Run(w.ctx, w.as(admin), &api.SyncInput{Body: &api.SyncRequest{ID: id, Archive: archive}})
		return err
	}
	registration := fleet.Registration{ID: id, Name: id, Description: "Uploaded.", Archive: archive}
	_, err = api.Register.Run(w.ctx, w.as(admin), &api.RegisterInput{Body: registration})
	return err
}

func (w *walk) link() error {
	folder, _, err := w.someCopy()
	if err != nil {
		return err
	}
	return w.register(gate.Person(), w.someID(), folder)
}

func (w *walk) reregister() error {
	id := w.someID()
	registration := fleet.Registration{
		ID:          id,
		Name:        "other-name",
		Description: "Again.",
		Path:        "blob:skills/system/" + id + ".tar.gz",
	}
	_, err := api.Register.Run(w.ctx, w.as(admin), &api.RegisterInput{Body: registration})
	return err
}

func (w *walk) sync() error {
	_, err := api.Sync.Run(w.ctx, w.as(admin), &api.SyncInput{})
	return err
}

// editLinked changes the text outside knack, so that only the registration can tell whose it is.
func (w *walk) editLinked() error {
	_, document, err := w.someCopy()
	if err != nil {
		return err
	}
	parent := w.path(fmt.Sprint("edited-", w.edits))
	folder := filepath.Join(parent, theirs)
	w.write(folder, document)
	w.must(w.register(gate.Person(), theirs, folder))

	w.write(folder, document+w.nextEdit())
	return w.sync()
}

func (w *walk) migrate() error {
	_, err := api.MigrateBlob.Run(w.ctx, w.as(admin), &api.MigrateInput{Body: &api.MigrateRequest{Apply: true}})
	return err
}

func (w *walk) seedFolder() error {
	folder, _, err := w.someCopy()
	if err != nil {
		return err
	}
	f, err := w.app.Fleet(w.ctx, gate.Server())
	w.must(err)
	_, err = f.SeedDir(w.ctx, filepath.Dir(folder))
	return err
}

func (w *walk) rollBack() error {
	_, err := api.RollbackSkill.Run(w.ctx, w.as(admin), &api.RollbackInput{SkillInput: api.SkillInput{ID: w.someID()}})
	return err
}

func (w *walk) archive() error {
	run := &api.RunRequest{Pass: api.Pass{Force: true}, AsOf: time.Now().AddDate(5, 0, 0)}
	_, err := api.RunCurator.Run(w.ctx, w.as(admin), &api.RunInput{Scoped: api.Scoped{Agent: thisAgent}, Body: run})
	return err
}

// restore first gives the curator something to archive.
func (w *walk) restore() error {
	name := rapid.SampledFrom([]string{theirs, "derived"}).Draw(w.t, "name")
	if name != theirs {
		_ = errors.Join(w.drawOn(), w.archive()) // the restore fails if these did
	}
	archived := api.ArchivedName{NameInput: named(thisAgent, name)}
	_, err := api.Restore.Run(w.ctx, w.someCaller(thisAgent), &api.RestoreInput{ArchivedName: archived})
	return err
}

func (w *walk) undo() error {
	agent := w.someAgent()
	request := &api.UndoRequest{ID: rapid.Int64Range(0, 6).Draw(w.t, "entry"), Force: true}
	_, err := api.Undo.Run(w.ctx, w.someCaller(agent), &api.UndoInput{Scoped: api.Scoped{Agent: agent}, Body: request})
	return err
}

func (w *walk) loseDatabase() error {
	w.close()
	lost, err := filepath.Glob(w.path(".knack/knack.db*"))
	w.must(err)
	for _, path := range append(lost, w.path(".knack/archives")) {
		w.must(os.RemoveAll(path))
	}
	w.open()
	return nil
}
