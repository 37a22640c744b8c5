package delivery

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/shelf/registry"
)

// The database knows only what was delivered, and an agent can remove a skill afterwards. So a sandbox
// that is a folder on this machine is looked at before it is called current.

// An intactLook is a look at a folder that found all its skills. It holds for as long as its fields do.
type intactLook struct {
	sum   string
	place string
	stamp sandbox.FolderStamp
}

// missingFrom returns the paths of the skills that have gone from a sandbox, to which the set with
// some sum was delivered. It returns none for a sandbox that this process cannot see.
func (s *Syncer) missingFrom(ctx context.Context, state *registry.State, agent, sum string) ([]string, error) {
	t := s.targetOf(state, agent)
	if !IsLocal(t.backend) || !s.writesTo(t) {
		return nil, nil
	}

	folder := sandbox.Folder(t.Address)
	look := intactLook{sum: sum, place: t.place(), stamp: folder.Stamp()}
	if last, _ := s.looks.Load(agent); last == look {
		return nil, nil
	}
	isSettled := look.stamp.IsSettled()

	wanted, err := s.wantedBy(ctx, state, agent, t, false)
	if err != nil || len(wanted.skills) == 0 {
		return nil, err
	}
	missing, err := folder.Missing(slices.Sorted(maps.Keys(wanted.skills)))
	if errors.Is(err, fs.ErrPermission) {
		return nil, nil // a command may run as another user than the gateway
	}
	if err == nil && len(missing) == 0 && isSettled {
		s.looks.Store(agent, look)
	}
	return missing, err
}
