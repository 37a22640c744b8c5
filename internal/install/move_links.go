package install

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/disk"
)

// Links that a receipt names are made and removed from that receipt, as after an install. Any other link, such as
// one to a skill that the user wrote, is a change in history, so that an undo puts it back.

// planLinks works out the clients' links, and has the gate check all that changes outside the skill's new place.
func (mv *mover) planLinks(ctx context.Context, planned *move) error {
	o := planned.outcome
	recorded := mv.recordedLinks(planned)
	wanted := mv.wantedLinks(planned)
	o.Links = append(o.Links, recorded...)

	var loose []homeLink
	for _, link := range mv.links[disk.RealPath(planned.location())] {
		isMoving := link.home == planned.home && link.name == planned.entry.Path
		isReplaced := sameFile(link.home.dir, mv.to.Location()) && link.name == planned.arrives.Path
		isRecorded := slices.ContainsFunc(recorded, func(l Link) bool { return samePlace(l.Path, link.path()) })
		if !isMoving && !isReplaced && !isRecorded {
			loose = append(loose, link)
		}
	}

	// takes reports whether a client's new link goes in a place that the move empties.
	takes := func(path string) bool {
		at := slices.IndexFunc(wanted, func(l Link) bool { return samePlace(l.Path, path) })
		if at < 0 || planned.exposes(wanted[at]) {
			return false
		}
		o.Links = append(o.Links, wanted[at])
		wanted = slices.DeleteFunc(wanted, func(l Link) bool { return samePlace(l.Path, path) })
		return true
	}

	if !planned.isOn(mv.to) {
		if takes(planned.location()) {
			planned.leaves.New.Tree = linkTo(o.Path)
		}
		if err := planned.checkOther(ctx, planned.from, planned.leaves); err != nil {
			return err
		}
	}
	for _, link := range loose {
		var next *tree.Tree
		if takes(link.path()) {
			next = linkTo(o.Path)
		} else {
			o.Links = append(o.Links, Link{Client: mv.readerOf(link.home.dir), Path: link.path(), How: howRemoved})
		}
		if err := mv.planLink(ctx, planned, link, next); err != nil {
			return err
		}
	}
	return mv.planNewLinks(ctx, planned, wanted)
}

// planNewLinks gives the remaining clients their links: through the receipt if the skill can have one for that.
func (mv *mover) planNewLinks(ctx context.Context, planned *move, wanted []Link) error {
	o := planned.outcome
	arrives := planned.arrives
	if arrives.New.Receipt != nil && arrives.Path == arrives.Name {
		for _, link := range wanted {
			arrives.New.Receipt.Clients = append(arrives.New.Receipt.Clients, link.Client)
		}
		o.Links = append(o.Links, mv.destinations(mv.to.Shelf, arrives.Name, clientsOf(arrives.New))...)
		return nil
	}

	for _, link := range wanted {
		if link.How == howDirect || hasLinkAt(o.Links, link.Path) || planned.exposes(link) {
			continue
		}
		if disk.Exists(link.Path) {
			o.Warnings = append(o.Warnings, link.Path+" is something else, so "+link.Client+" will not see this skill")
			continue
		}

		o.Links = append(o.Links, link)
		place := homeLink{home: mv.homeAt(filepath.Dir(link.Path)), name: arrives.Path}
		if err := mv.planLink(ctx, planned, place, linkTo(o.Path)); err != nil {
			return err
		}
	}
	return nil
}

// exposes reports whether a link would show a user-only skill to a client's model.
func (planned *move) exposes(link Link) bool {
	return planned.UserOnly && client.CannotHide(link.Client)
}

// homeAt returns the home at a folder, which need not exist yet.
func (h *homes) homeAt(dir string) *home {
	folder, path := h.holding(disk.RealPath(dir))
	if folder == nil || path != "." {
		folder = &home{dir: dir, realDir: disk.RealPath(dir)}
		h.all = append(h.all, folder)
	}
	return folder
}

// planLink puts a link in a place, or for nil removes the one that is there.
func (mv *mover) planLink(ctx context.Context, planned *move, place homeLink, next *tree.Tree) error {
	d, err := mv.shelfOf(ctx, place.home)
	if err != nil {
		return err
	}
	old, err := d.reader.Read(place.name, "", nil)
	if err != nil {
		return err
	}
	if old.Tree != nil && !old.Tree.IsLink() {
		return &shelf.ChangedError{Path: place.path()}
	}
	return planned.checkOther(ctx, d, shelf.Change{Path: place.name, Old: old, New: shelf.State{Tree: next}})
}

func (planned *move) checkOther(ctx context.Context, d *openShelf, change shelf.Change) error {
	checked, err := d.operation.Check(ctx, change)
	if err != nil {
		return err
	}
	planned.others = append(planned.others, checked)
	return d.operation.Permit(ctx, checked)
}

// recordedLinks returns the links and copies that the skill's record names, as they are once removed.
func (mv *mover) recordedLinks(planned *move) []Link {
	leaves := planned.leaves
	var links []Link
	for _, link := range mv.destinations(planned.from.Shelf, leaves.Name, clientsOf(leaves.Old)) {
		isOurs := leadsTo(link.Path, planned.location()) || mv.isCopy(link.Path, leaves.Old.Tree)
		if link.How != howDirect && leaves.Path == leaves.Name && isOurs && !hasLinkAt(links, link.Path) {
			link.How = howRemoved
			links = append(links, link)
		}
	}
	return links
}

// wantedLinks returns how clients reach the skill in its new place: those on this machine, and those that had it.
func (mv *mover) wantedLinks(planned *move) []Link {
	if mv.to.Scope == Library {
		return nil
	}
	ids := slices.Concat(mv.detectedClients(mv.to.Shelf), clientsOf(planned.leaves.Old))
	slices.Sort(ids)
	return mv.destinations(mv.to.Shelf, planned.arrives.Path, slices.Compact(ids))
}

// readerOf returns a client that reads a folder, or "".
func (mv *mover) readerOf(dir string) string {
	for _, c := range mv.Clients {
		if c.SkillDir(mv.Places, "") == dir || c.SkillDir(mv.Places, mv.Places.Project) == dir {
			return c.ID
		}
	}
	return ""
}

// relinkMoved removes the links that the skill's old record named, and makes those of its new one.
func (mv *mover) relinkMoved(planned *move) {
	made := mv.relink(planned.from.Shelf, planned.leaves.Name, planned.leaves.Old, shelf.State{})
	made = append(made, mv.relink(mv.to.Shelf, planned.arrives.Name, shelf.State{}, planned.arrives.New)...)

	o := planned.outcome
	o.Links = slices.DeleteFunc(o.Links, func(link Link) bool { return hasLinkAt(made, link.Path) })
	o.Links = append(o.Links, made...)
}

// samePlace reports whether two paths are one name in one folder, whatever is there.
func samePlace(a, b string) bool {
	return a == b || filepath.Base(a) == filepath.Base(b) && sameFile(filepath.Dir(a), filepath.Dir(b))
}

func linkTo(target string) *tree.Tree {
	link := tree.File{Path: ".", Mode: fs.ModeSymlink | fs.ModePerm, Content: []byte(target)}
	return &tree.Tree{Files: []tree.File{link}}
}
