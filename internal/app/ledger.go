package app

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
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/disk"
)

// A ledger reads a folder's witnesses and the database, again only when one has changed.
type ledger struct {
	app *App
	dir string

	mu       sync.Mutex
	seen     []fs.FileInfo
	standing *catalog.TrustSnapshot
}

func (l *ledger) witnesses() []string {
	witnesses, dir := origin.ProvenanceFiles(l.dir), realPath(l.dir)
	if disk.Exists(filepath.Join(dir, layout.Entry)) { // one skill, given as a shelf
		dir = filepath.Dir(dir)
	}
	if dir != l.dir {
		witnesses = append(witnesses, origin.ProvenanceFiles(dir)...)
	}
	return witnesses
}

func (l *ledger) Snapshot(ctx context.Context) *catalog.TrustSnapshot {
	l.mu.Lock()
	defer l.mu.Unlock()

	witnesses := l.witnesses()
	stamps, isRecent := stampAll(append(slices.Clip(witnesses), l.app.Config.Skills.DBPath))
	hasDatabase := stamps[len(witnesses)] != nil || l.app.Shared()
	contents := l.app.thirdPartyContents(ctx)
	if l.seen != nil && slices.EqualFunc(l.seen, stamps, sameStamp) {
		if contents != l.standing.Contents {
			renewed := *l.standing
			renewed.Contents = contents
			l.standing = &renewed
		}
		return l.standing
	}

	fresh := &catalog.TrustSnapshot{Names: origin.ReadThirdPartyNames(witnesses), Contents: contents}
	complete := true
	if hasDatabase {
		fresh.Grants, complete = l.app.grants(ctx)
	}

	l.seen = stamps
	if isRecent || !complete || l.app.Shared() {
		l.seen = nil
	}
	if !reflect.DeepEqual(fresh, l.standing) {
		l.standing = fresh
	}
	return l.standing
}

// stampAll gives nil for a missing file. A file that is recent could change again within its clock's tick.
func stampAll(paths []string) (stamps []fs.FileInfo, anyRecent bool) {
	stamps = make([]fs.FileInfo, len(paths))
	for i, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		stamps[i] = info
		if time.Since(info.ModTime()).Abs() < 2*time.Second {
			anyRecent = true
		}
	}
	return stamps, anyRecent
}

func sameStamp(a, b fs.FileInfo) bool {
	return a == nil && b == nil || a != nil && b != nil && os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// grants returns none if the database cannot be read, so that trust fails closed.
func (a *App) grants(ctx context.Context) (all catalog.Grants, ok bool) {
	db, err := a.Store(ctx)
	if err != nil {
		return nil, false
	}
	all, err = registry.Grants(ctx, db)
	return all, err == nil
}
