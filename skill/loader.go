package skill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/parallel"
)

// A Request says where a [Loader] may look, and nowhere else.
type Request struct {
	Directories []string // in order; at least one
	DisabledIDs []string // dropped in every scope
}

// A Candidate is a skill that a [Loader] found. Its path is for the host
// alone: [LoadRefs] returns only the reference.
type Candidate struct {
	Ref       Ref
	LocalPath string
}

// MarshalJSON writes the reference's three fields and localPath.
func (c Candidate) MarshalJSON() ([]byte, error) { return c.Ref.marshal(c.LocalPath) }

// UnmarshalJSON refuses any field but those four.
func (c *Candidate) UnmarshalJSON(data []byte) (err error) {
	c.Ref, c.LocalPath, err = unmarshalRef(data, "a closed candidate", "skillId", "scope", "digest", "localPath")
	if err != nil {
		return err
	}
	return c.check()
}

func (c Candidate) check() error {
	if c.Ref == (Ref{}) {
		return errEmptyRef
	}
	if strings.TrimSpace(c.LocalPath) == "" {
		return fmt.Errorf("the candidate %s needs a nonblank path", c.Ref)
	}
	return nil
}

// A Loader discovers skills. It need not honour DisabledIDs.
type Loader interface {
	Load(ctx context.Context, req Request) ([]Candidate, error)
}

// LoadRefs asks a loader for candidates and returns their references, in the
// loader's order and less the disabled ones. It fails if the request or any
// candidate is invalid, or if two references have the same scope and id.
func LoadRefs(ctx context.Context, loader Loader, req Request) ([]Ref, error) {
	if err := req.check(); err != nil {
		return nil, err
	}
	candidates, err := loader.Load(ctx, Request{slices.Clone(req.Directories), slices.Clone(req.DisabledIDs)})
	if err != nil {
		return nil, err
	}
	refs := make([]Ref, 0, len(candidates))
	for _, c := range candidates {
		if err := c.check(); err != nil {
			return nil, err
		}
		if !slices.Contains(req.DisabledIDs, c.Ref.id) {
			refs = append(refs, c.Ref)
		}
	}
	if err := CheckRefs(refs); err != nil {
		return nil, err
	}
	return refs, nil
}

func (req Request) check() error {
	if len(req.Directories) == 0 || slices.ContainsFunc(req.Directories, func(d string) bool { return strings.TrimSpace(d) == "" }) {
		return errors.New("a request needs at least one directory, and each a nonblank path")
	}
	for i, id := range req.DisabledIDs {
		if err := checkID(id); err != nil {
			return err
		}
		if slices.Contains(req.DisabledIDs[:i], id) {
			return fmt.Errorf("disabled ids must be unique, and %s is given twice", id)
		}
	}
	return nil
}

// A FolderLoader finds skills in folders on disk. Its zero value is ready.
type FolderLoader struct {
	// Scopes gives the scope of each directory, as the request spells it.
	// The default is [ScopeRepo].
	Scopes map[string]Scope
	Limits Limits
}

// Load returns the skills of each directory in turn, shallowest first and then
// by path. It fails on a missing directory, and on a skill that it cannot read
// unless that skill is disabled.
func (l FolderLoader) Load(ctx context.Context, req Request) ([]Candidate, error) {
	sites, err := l.find(req.Directories)
	if err != nil {
		return nil, err
	}
	candidates, errs := make([]Candidate, len(sites)), make([]error, len(sites))
	parallel.Each(len(sites), func(i int) {
		if errs[i] = ctx.Err(); errs[i] == nil {
			candidates[i], errs[i] = sites[i].candidate(l.Limits, req.DisabledIDs)
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(candidates, func(c Candidate) bool { return c == Candidate{} }), nil
}

// Open finds the skill that ref names in the given directories, and pins it:
// see [Skill.Pin]. If there is none, the error is [fs.ErrNotExist].
func (l FolderLoader) Open(ctx context.Context, directories []string, ref Ref) (*Skill, error) {
	if err := cmp.Or(Request{Directories: directories}.check(), CheckRefs([]Ref{ref})); err != nil {
		return nil, err
	}
	sites, err := l.find(directories)
	if err != nil {
		return nil, err
	}
	failure := fmt.Errorf("no skill %s in %s: %w", ref, strings.Join(directories, ", "), fs.ErrNotExist)
	for _, site := range sites {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if site.scope != ref.scope {
			continue
		}
		s, err := site.open(l.Limits)
		if err != nil || ID(s.Name) != ref.id {
			continue
		}
		if err = s.Pin(ref.digest); err == nil {
			return s, nil
		}
		failure = fmt.Errorf("%s: %w", ref, err)
	}
	return nil, failure
}

// A site is a skill's place on disk.
type site struct {
	layout.Place
	fsys       fs.FS
	name, path string // in fsys, and on disk
	scope      Scope
}

func (l FolderLoader) find(directories []string) ([]site, error) {
	var sites []site
	seen := map[layout.Stamp][]site{}
	for _, dir := range directories {
		places, err := walkStrictly(dir)
		if err != nil {
			return nil, err
		}
		for _, p := range places {
			s := site{Place: p, path: filepath.Join(dir, filepath.FromSlash(p.Path)), scope: cmp.Or(l.Scopes[dir], ScopeRepo)}
			if s.fsys, s.name = layout.Within(dir, &p); p.Path == "." {
				s.fsys = layout.Without(s.fsys, layout.Below(places))
			}
			if !slices.ContainsFunc(seen[p.Doc], func(o site) bool {
				return o.scope == s.scope && layout.SameSkill(o.path, s.path, &o.Place, &p)
			}) {
				sites, seen[p.Doc] = append(sites, s), append(seen[p.Doc], s)
			}
		}
	}
	return sites, nil
}

func walkStrictly(dir string) ([]layout.Place, error) {
	tree, err := layout.OpenDisk(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the directory %s: %w", dir, disk.Cause(err))
	}
	defer tree.Close()
	places, problems := layout.Walk(tree, nil)
	if len(problems) > 0 {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, problems[0].Path), problems[0].Err)
	}
	return places, nil
}

func (s site) folderName() string {
	abs, _ := filepath.Abs(s.path) // without a working folder, the header must name it
	return layout.Stem(filepath.ToSlash(abs), s.Loose())
}

func (s site) open(limits Limits) (*Skill, error) {
	return Open(s.fsys, s.name, WithLimits(limits), WithFolderName(s.folderName()))
}

// candidate returns the zero Candidate for a disabled skill, without hashing it.
func (s site) candidate(limits Limits, disabled []string) (c Candidate, err error) {
	id := ID(s.folderName())
	opened, err := s.open(limits)
	if err == nil {
		id = ID(opened.Name)
	}
	if slices.Contains(disabled, id) {
		return Candidate{}, nil
	}
	var tree *Tree
	if err == nil {
		tree, err = opened.Tree()
	}
	if err == nil {
		c.Ref, err = NewRef(id, s.scope, tree.Digest)
	}
	if err != nil {
		return Candidate{}, fmt.Errorf("%s: %w", s.path, err)
	}
	c.LocalPath = s.path
	return c, nil
}
