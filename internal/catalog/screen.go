package catalog

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// A Screen scans the skills of one shelf, and remembers each verdict until the skill's files change.
// All catalogs that have the shelf may share it.
type Screen struct {
	Shelf  shelf.Shelf
	Limits skill.Limits
	// Cache is the folder that keeps verdicts between runs, or "" for none.
	Cache string
	// IsWaived reports whether an admin has accepted a tree in spite of its scan. It may be nil.
	IsWaived func(ctx context.Context, tree string) bool
	// Record adds texts to the content log, and calls read only if it can. It may be nil.
	Record func(read func() []origin.Sighting)

	scanned atomic.Int64 // bytes, by this process

	mu       sync.Mutex
	verdicts map[string]verdict // by path; nil until the cache has been read
	dangers  map[string]danger  // of those, the ones that are dangerous; replaced, and never modified
}

// A verdict is the result of a scan, with the stamps of what was scanned.
type verdict struct {
	document uint64
	files    uint64  // 0 if a file was so new that it could change again and keep its stamp
	danger   *danger // nil for any other verdict
	isCopy   bool    // the content log has the document's text
}

// A danger is the worst finding in a skill, and the identities by which a person can accept the skill.
// Those are empty if its files cannot be read as a whole.
type danger struct {
	Finding scan.Finding
	Digest  string
	Tree    string
	// PlainTree is the tree's ID with the usual modes, which a checkout under another umask lacks.
	PlainTree string
}

// A depth says how a screen tells that a verdict is out of date.
type depth int

const (
	byDocument depth = iota // by the document's stamp, which the listing has; but for dangerous skills byEveryFile
	byEveryFile
)

// update scans those of the entries whose verdicts are missing or out of date. A skill that cannot be
// scanned keeps any verdict that it had, and the error is one of those failures.
func (sc *Screen) update(ctx context.Context, entries []*shelf.Entry, how depth) error {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	sc.load()

	var doubtful []*shelf.Entry
	for _, e := range entries {
		old := sc.verdicts[e.Path]
		isCurrent := old.files != 0 && old.document == documentStamp(e)
		if !isCurrent || e.Tree == "" && (how == byEveryFile || old.danger != nil) {
			doubtful = append(doubtful, e)
		}
	}
	if len(doubtful) == 0 {
		return nil
	}

	fresh := make([]verdict, len(doubtful))
	errs := make([]error, len(doubtful))
	parallel.Each(len(doubtful), func(i int) {
		fresh[i], errs[i] = sc.judge(ctx, doubtful[i])
	})

	var failure error
	changed := false
	for i, e := range doubtful {
		if errs[i] != nil {
			failure = errs[i]
		} else if fresh[i] != sc.verdicts[e.Path] {
			sc.verdicts[e.Path] = fresh[i]
			changed = true
		}
	}
	if changed {
		sc.collectDangers()
		sc.save()
	}
	return failure
}

// judge returns the verdict on a skill's files as they are now.
func (sc *Screen) judge(ctx context.Context, e *shelf.Entry) (verdict, error) {
	if ctx.Err() != nil {
		return verdict{}, ctx.Err()
	}

	// The stamps come first, so that a change during the scan shows at the next look.
	v := verdict{document: documentStamp(e), files: sc.filesStamp(e, time.Now())}
	old := sc.verdicts[e.Path]
	if v.files != 0 && v.files == old.files && v.document == old.document {
		return old, nil
	}

	report, err := sc.scan(ctx, e)
	if err != nil {
		return verdict{}, fmt.Errorf("cannot scan %s: %w", sc.Shelf.Path(e.Path), disk.Cause(err))
	}
	sc.scanned.Add(report.Bytes)
	if report.Verdict == scan.Danger {
		v.danger = sc.describe(e, report.Findings[0])
	}
	return v, nil
}

func (sc *Screen) scan(ctx context.Context, e *shelf.Entry) (*scan.Report, error) {
	fsys, at := sc.Shelf.Files(e)
	report, err := scan.FS(ctx, fsys, at, scan.WithLimits(sc.Limits))
	if err != nil || report.Verdict != scan.Incomplete {
		return report, err
	}

	// Other files may have used up the limits before the document's turn.
	opened, err := sc.Shelf.Open(e)
	if err != nil {
		return nil, err
	}
	document, _ := opened.ReadFile(layout.Entry) // it is in memory
	return scan.File(ctx, layout.Entry, document, scan.WithLimits(sc.Limits))
}

func (sc *Screen) describe(e *shelf.Entry, worst scan.Finding) *danger {
	d := &danger{Finding: worst}
	files, err := sc.Shelf.Tree(e)
	if err != nil {
		return d // a review of it fails in the same way, and says why
	}

	d.Digest = files.Digest().String()
	d.Tree = files.ID()
	hasLink := slices.ContainsFunc(files.Files, func(f tree.File) bool { return f.Mode&fs.ModeSymlink != 0 })
	if !hasLink {
		d.PlainTree = files.Revision().String()
	}
	return d
}

func (sc *Screen) collectDangers() {
	sc.dangers = map[string]danger{}
	for path, v := range sc.verdicts {
		if v.danger != nil {
			sc.dangers[path] = *v.danger
		}
	}
}

// knownDangers returns the dangerous skills by path, as of their last scans.
func (sc *Screen) knownDangers() map[string]danger {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	return sc.dangers
}

// isKnownCopy reports whether the content log has been found to have a document as it is now. The log only
// grows, so that spares opening the skill again.
func (sc *Screen) isKnownCopy(e *shelf.Entry) bool {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	sc.load()

	v := sc.verdicts[e.Path]
	return v.isCopy && v.files != 0 && v.document == documentStamp(e)
}

// noteCopies remembers which of some scanned skills the content log has.
func (sc *Screen) noteCopies(skills []*Skill) {
	sc.mu.Lock()
	defer sc.mu.Unlock()

	changed := false
	for _, s := range skills {
		if s.evidence != byContent {
			continue
		}
		v := sc.verdicts[s.Path]
		if !v.isCopy && v.files != 0 {
			v.isCopy = true
			sc.verdicts[s.Path] = v
			changed = true
		}
	}
	if changed {
		sc.save()
	}
}

// forgetAllBut drops the verdicts on skills that have left the shelf, once they are the greater part.
func (sc *Screen) forgetAllBut(listing *shelf.Listing) {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	if len(sc.verdicts) <= 2*len(listing.Entries) {
		return
	}

	listed := make(map[string]bool, len(listing.Entries))
	for _, e := range listing.Entries {
		listed[e.Path] = true
	}
	maps.DeleteFunc(sc.verdicts, func(path string, _ verdict) bool { return !listed[path] })
	sc.collectDangers()
	sc.save()
}

func (sc *Screen) waives(ctx context.Context, d danger) bool {
	if sc.IsWaived == nil || d.Tree == "" {
		return false
	}
	if sc.IsWaived(ctx, d.Tree) {
		return true
	}
	return d.PlainTree != "" && d.PlainTree != d.Tree && sc.IsWaived(ctx, d.PlainTree)
}
