package corpus

import (
	"os"
	"path/filepath"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/skill"
)

// Attribute records that an agent wrote some skills of a shelf, at a time. It is far
// quicker than saving each.
func Attribute(shelf string, names []string, agent string, written time.Time) error {
	if err := os.MkdirAll(origin.AuthorshipDir(shelf), 0o755); err != nil {
		return err
	}
	return parallel.Try(len(names), func(i int) error {
		t, _, err := tree.Read(filepath.Join(shelf, names[i]), skill.DefaultLimits())
		if err != nil {
			return err
		}
		a := &origin.Authorship{
			Agent:    agent,
			Digest:   t.Digest().String(),
			Revision: t.Revision().String(),
			Written:  written,
		}
		return origin.WriteAuthorship(shelf, names[i], origin.AuthorshipDir(shelf), a)
	})
}
