package stack

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/teamreview"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/skill"
)

// A FolderTrust tells the catalog which of a folder's skills are a third party's, and which have been
// reviewed. It reads the folder's provenance files and the database again only when one has changed.
type FolderTrust struct {
	catalogs *Catalogs
	dir      string
	team     teamreview.Project // zero unless the folder is a project's

	mu       sync.Mutex
	stamps   []fs.FileInfo // of the files that snapshot was read from; nil if it must be read again
	snapshot *catalog.TrustSnapshot
}

// Dir returns the folder.
func (t *FolderTrust) Dir() string { return t.dir }

// ProvenanceFiles returns the paths of the locks and receipts that can name the folder's skills as installed.
func (t *FolderTrust) ProvenanceFiles() []string {
	files := origin.ProvenanceFiles(t.dir)

	// Wherever a variable has moved Claude Code's folder, other installers keep their records in the home.
	folders := t.catalogs.opts.Folders
	usual := disk.Under(folders.UserHome, ".claude", "skills")
	if t.dir != usual && usual != "" && t.dir == folders.claudeSkills() {
		files = append(files, origin.ProvenanceFiles(usual)...)
	}

	target := disk.RealPath(t.dir)
	isOneSkill := disk.Exists(filepath.Join(target, layout.Entry))
	if isOneSkill {
		target = filepath.Dir(target)
	}
	if target != t.dir {
		files = append(files, origin.ProvenanceFiles(target)...)
	}
	return files
}

// Snapshot returns the same pointer for as long as nothing has changed, so that the catalog need not restack.
func (t *FolderTrust) Snapshot(ctx context.Context) *catalog.TrustSnapshot {
	t.mu.Lock()
	defer t.mu.Unlock()

	db := t.catalogs.opts.Database
	provenance := t.ProvenanceFiles()
	stamps, isRecent := stampAll(slices.Concat(provenance, []string{db.Path()}, t.team.Dependencies()))
	contents := t.catalogs.thirdPartyContents(ctx)

	if t.stamps != nil && slices.EqualFunc(t.stamps, stamps, sameStamp) {
		if contents != t.snapshot.Contents {
			renewed := *t.snapshot
			renewed.Contents = contents
			t.snapshot = &renewed
		}
		return t.snapshot
	}

	fresh := &catalog.TrustSnapshot{Names: origin.ReadThirdPartyNames(provenance), Contents: contents}
	complete := true
	hasDatabaseFile := stamps[len(provenance)] != nil
	if hasDatabaseFile || db.Shared() {
		fresh.Grants, complete = t.catalogs.grants(ctx)
	}
	fresh.Grants = withReviews(fresh.Grants, t.team.Counting())

	t.stamps = stamps
	if isRecent || !complete || db.Shared() {
		t.stamps = nil
	}
	if !reflect.DeepEqual(fresh, t.snapshot) {
		t.snapshot = fresh
	}
	return t.snapshot
}

// stampAll gives nil for a missing file. It also reports whether any file is so recent that it
// could change again without its time changing.
func stampAll(paths []string) (stamps []fs.FileInfo, anyRecent bool) {
	const coarsestTick = 2 * time.Second

	stamps = make([]fs.FileInfo, len(paths))
	for i, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		stamps[i] = info
		if time.Since(info.ModTime()).Abs() < coarsestTick {
			anyRecent = true
		}
	}
	return stamps, anyRecent
}

func sameStamp(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// grants returns the reviews. It gives none if the database cannot be read, so that trust can only fall.
func (c *Catalogs) grants(ctx context.Context) (grants catalog.Grants, ok bool) {
	db, err := c.opts.Database.Store(ctx)
	if err != nil {
		return nil, false
	}
	grants, err = registry.Grants(ctx, db)
	return grants, err == nil
}

// isWaived says no if the database cannot be read, so that a dangerous skill stays withheld.
func (c *Catalogs) isWaived(ctx context.Context, tree string) bool {
	if !c.opts.Database.HasStore() {
		return false
	}
	db, err := c.opts.Database.Store(ctx)
	if err != nil {
		return false
	}

	waived, err := db.IsWaived(ctx, tree)
	return err == nil && waived
}

// ThirdPartyTrust returns community or reviewed if the skill in a folder or file is a third party's,
// and otherwise "".
func (c *Catalogs) ThirdPartyTrust(ctx context.Context, path string) (catalog.Trust, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	dir := path
	entry := "."
	if layout.IsMarkdown(path) && !disk.IsDir(path) {
		dir = filepath.Dir(path)
		if !layout.IsEntry(filepath.Base(path)) {
			entry = filepath.Base(path)
		}
	}

	layer, err := c.sourceLayer(Source{Dir: dir, Scope: skill.ScopeUser})
	if err != nil {
		return "", err
	}
	view, err := c.viewOf(ctx, layer)
	if err != nil {
		return "", err
	}

	for _, s := range view.Skills {
		if s.Path != entry || !s.IsThirdParty() {
			continue
		}
		if s.Trust() == catalog.Community {
			return catalog.Community, nil
		}
		return catalog.Reviewed, nil
	}
	return "", nil
}
