package install

import (
	"context"

	"github.com/knack/knack/internal/text/fault"
)

// Decline keeps the version with a digest out of the agent's updates of a skill. It asks no source. It refuses
// a version that is no longer an update, since success would say that the agent does not get that version.
func (m *Manager) Decline(ctx context.Context, name, digest string) error {
	settled, err := m.isSettled(ctx, name, digest)
	if err != nil {
		return err
	}
	if settled {
		const format = "nothing was rejected, because %.80s has been updated or removed since that version was offered"
		return fault.Conflictf(format, name)
	}
	return m.Gate.DeclineUpdate(ctx, m.Actor, m.Agent, name, digest)
}

// isSettled reports whether an update has been taken, or its skill removed or replaced.
func (m *Manager) isSettled(ctx context.Context, name, digest string) (bool, error) {
	known, err := m.Store.KnownUpdates(ctx, m.Agent)
	if err != nil {
		return false, err
	}
	for _, u := range known {
		if u.Name == name && u.Digest == digest {
			return !isAsChecked(m.Gate, u), nil
		}
	}

	// A later check has replaced what was known, so only the files can tell.
	for _, s := range m.Shelves {
		present, err := m.Gate.Reader(s.Ref).Read(name, name, nil)
		if err == nil && present.Tree != nil && present.Tree.Digest().String() == digest {
			return true, nil
		}
	}
	return false, nil
}
