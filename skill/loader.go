package skill

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Loader discovers skills. It need not honour DisabledIDs.
type Loader interface {
	Load(ctx context.Context, req Request) ([]Candidate, error)
}

// A Request says where a [Loader] may look, and nowhere else.
type Request struct {
	Directories []string // in order; at least one
	DisabledIDs []string // dropped in every scope
}

func (req Request) check() error {
	if err := checkDirectories(req.Directories); err != nil {
		return err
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

func checkDirectories(directories []string) error {
	if len(directories) == 0 || slices.ContainsFunc(directories, isBlankPath) {
		return errors.New("a request needs at least one directory, and each a nonblank path")
	}
	return nil
}

func isBlankPath(path string) bool { return strings.TrimSpace(path) == "" }

// A Candidate is a skill that a [Loader] found. Its path is for the host
// alone: [LoadRefs] returns only the reference.
type Candidate struct {
	Ref       Ref
	LocalPath string
}

func (c Candidate) check() error {
	if c.Ref == (Ref{}) {
		return errEmptyRef
	}
	if isBlankPath(c.LocalPath) {
		return fmt.Errorf("the candidate %s needs a nonblank path", c.Ref)
	}
	return nil
}

// LoadRefs asks a loader for candidates and returns their references, in the
// loader's order and less the disabled ones. It fails if the request or any
// candidate is invalid, or if two references have the same scope and id.
func LoadRefs(ctx context.Context, loader Loader, req Request) ([]Ref, error) {
	if err := req.check(); err != nil {
		return nil, err
	}

	// The loader gets a copy, so that it cannot change which skills are disabled.
	candidates, err := loader.Load(ctx, Request{
		Directories: slices.Clone(req.Directories),
		DisabledIDs: slices.Clone(req.DisabledIDs),
	})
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
