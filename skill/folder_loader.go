package skill

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/parallel"
)

// A FolderLoader finds skills in folders on disk. Its zero value is ready.
type FolderLoader struct {
	// Scopes gives the scope of each directory, as the request spells that directory.
	// The default is [ScopeRepo].
	Scopes map[string]Scope
	Limits Limits
}

// Load returns the skills of each directory in turn, shallowest first and then
// by path. It fails on a missing directory, and on a skill that it cannot read
// unless that skill is disabled.
func (l FolderLoader) Load(ctx context.Context, req Request) ([]Candidate, error) {
	locations, err := l.find(req.Directories)
	if err != nil {
		return nil, err
	}

	candidates := make([]Candidate, len(locations))
	errs := make([]error, len(locations))
	parallel.Each(len(locations), func(i int) {
		candidates[i], errs[i] = locations[i].candidate(ctx, l.Limits, req.DisabledIDs)
	})
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}

	isDisabled := func(c Candidate) bool { return c == Candidate{} }
	return slices.DeleteFunc(candidates, isDisabled), nil
}

// Open finds the skill that ref names in the given directories, and pins it:
// see [Skill.Pin]. If there is no such skill, the error is [fs.ErrNotExist].
func (l FolderLoader) Open(ctx context.Context, directories []string, ref Ref) (*Skill, error) {
	if err := checkDirectories(directories); err != nil {
		return nil, err
	}
	if ref == (Ref{}) {
		return nil, errEmptyRef
	}
	locations, err := l.find(directories)
	if err != nil {
		return nil, err
	}

	failure := fmt.Errorf("no skill %s in %s: %w", ref, strings.Join(directories, ", "), fs.ErrNotExist)
	for _, loc := range locations {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if loc.scope != ref.scope {
			continue
		}
		s, err := loc.open(l.Limits)
		if err != nil || ID(s.Name) != ref.id {
			continue
		}

		// A later skill of the same name may still have the digest.
		if err := s.Pin(ref.digest); err != nil {
			failure = fmt.Errorf("%s: %w", ref, err)
			continue
		}
		return s, nil
	}
	return nil, failure
}

// find lists the skills in some directories. A skill that is reached twice in one scope counts once.
func (l FolderLoader) find(directories []string) ([]location, error) {
	var found []location
	byStamp := map[layout.Stamp][]location{}
	for _, dir := range directories {
		locations, err := locationsIn(dir, cmp.Or(l.Scopes[dir], ScopeRepo))
		if err != nil {
			return nil, err
		}

		for _, loc := range locations {
			stamp := loc.place.Doc
			if !slices.ContainsFunc(byStamp[stamp], loc.isSame) {
				found = append(found, loc)
				byStamp[stamp] = append(byStamp[stamp], loc)
			}
		}
	}
	return found, nil
}

// A location is where a FolderLoader found a skill.
type location struct {
	place layout.Place
	scope Scope
	path  string // on disk
	fsys  fs.FS  // what the skill may read
	name  string // in fsys
}

// locationsIn lists the skills in one directory, and fails on the first path that it cannot use.
func locationsIn(dir string, scope Scope) ([]location, error) {
	tree, err := layout.OpenDisk(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the directory %s: %w", dir, disk.Cause(err))
	}
	defer tree.Close()

	places, problems := layout.Walk(tree, nil)
	if len(problems) > 0 {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, problems[0].Path), problems[0].Err)
	}

	locations := make([]location, len(places))
	for i, place := range places {
		fsys, name := layout.Within(dir, &place)
		if place.Path == "." {
			fsys = layout.Without(fsys, layout.Below(places))
		}
		locations[i] = location{
			place: place,
			scope: scope,
			path:  filepath.Join(dir, filepath.FromSlash(place.Path)),
			fsys:  fsys,
			name:  name,
		}
	}
	return locations, nil
}

func (loc location) isSame(other location) bool {
	return loc.scope == other.scope && layout.SameSkill(loc.path, other.path, &loc.place, &other.place)
}

func (loc location) folderName() string {
	abs, _ := filepath.Abs(loc.path) // without a working folder, the header must name the skill
	return layout.Stem(filepath.ToSlash(abs), loc.place.Loose())
}

func (loc location) open(limits Limits) (*Skill, error) {
	return Open(loc.fsys, loc.name, WithLimits(limits), WithFolderName(loc.folderName()))
}

// candidate reads and hashes the skill. For a disabled skill it returns the zero Candidate, without hashing.
func (loc location) candidate(ctx context.Context, limits Limits, disabledIDs []string) (Candidate, error) {
	if err := ctx.Err(); err != nil {
		return Candidate{}, err
	}

	s, err := loc.open(limits)
	if err != nil {
		// A skill that cannot be read is known only by its folder's name.
		if slices.Contains(disabledIDs, ID(loc.folderName())) {
			return Candidate{}, nil
		}
		return Candidate{}, fmt.Errorf("%s: %w", loc.path, err)
	}
	id := ID(s.Name)
	if slices.Contains(disabledIDs, id) {
		return Candidate{}, nil
	}

	tree, err := s.Tree()
	if err != nil {
		return Candidate{}, fmt.Errorf("%s: %w", loc.path, err)
	}
	ref, err := NewRef(id, loc.scope, tree.Digest)
	if err != nil {
		return Candidate{}, fmt.Errorf("%s: %w", loc.path, err)
	}
	return Candidate{Ref: ref, LocalPath: loc.path}, nil
}
