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
	"github.com/knack/knack/internal/disk"
	"github.com/knack/knack/internal/layout"
	"github.com/knack/knack/internal/origin"
	"github.com/knack/knack/internal/registry"
)

// A ledger reads a folder's witnesses and the database, again only when one has changed.
type ledger struct {
	app *App
	dir string

	mu       sync.Mutex
	seen     []fs.FileInfo
	standing *catalog.Standing
}

func (l *ledger) witnesses() []string {
	witnesses, dir := origin.Witnesses(l.dir), realPath(l.dir)
	if disk.Exists(filepath.Join(dir, layout.Entry)) { // one skill, given as a shelf
		dir = filepath.Dir(dir)
	}
	if dir != l.dir {
		witnesses = append(witnesses, origin.Witnesses(dir)...)
	}
	return witnesses
}

func (l *ledger) Standing(ctx context.Context) *catalog.Standing {
	l.mu.Lock()
	defer l.mu.Unlock()
	witnesses := l.witnesses()
	now, recent := make([]fs.FileInfo, len(witnesses)+1), false
	for i, path := range append(slices.Clip(witnesses), l.app.Config.Skills.DBPath) {
		// A file that has just changed could change again within its clock's tick.
		if now[i], _ = os.Stat(path); now[i] != nil && time.Since(now[i].ModTime()).Abs() < 2*time.Second {
			recent = true
		}
	}
	if l.seen != nil && slices.EqualFunc(l.seen, now, sameStamp) {
		return l.standing
	}
	fresh := &catalog.Standing{Strangers: origin.ReadStrangers(witnesses)}
	complete := true
	if now[len(witnesses)] != nil || l.app.Shared() {
		fresh.Grants, complete = l.app.grants(ctx)
	}
	if l.seen = now; recent || !complete || l.app.Shared() {
		l.seen = nil
	}
	if !reflect.DeepEqual(fresh, l.standing) {
		l.standing = fresh
	}
	return l.standing
}

func sameStamp(a, b fs.FileInfo) bool {
	return a == nil && b == nil || a != nil && b != nil && os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// grants returns none if the database cannot be read, so that trust fails closed.
func (a *App) grants(ctx context.Context) (byName map[string]map[string]catalog.Trust, ok bool) {
	db, err := a.Store(ctx)
	if err != nil {
		return nil, false
	}
	byName, err = registry.Grants(ctx, db)
	return byName, err == nil
}
