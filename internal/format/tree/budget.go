package tree

import (
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A Budget counts files against the limits of one skill.
type Budget struct {
	Limits skill.Limits
	files  int
	bytes  int64
}

// Left returns how many more bytes fit.
func (b *Budget) Left() int64 { return b.Limits.SkillBytes - b.bytes }

// Spend counts one file, and fails if the skill is then past a limit.
func (b *Budget) Spend(size int64) error {
	b.files++
	if b.files > b.Limits.Files {
		return fault.Invalidf("it has more than the limit of %s; raise limits.files if that is right",
			text.Count(b.Limits.Files, "file"))
	}

	b.bytes += size
	if b.bytes > b.Limits.SkillBytes {
		return fault.Invalidf("it is over the limit of %s; raise limits.skill_bytes if that is right",
			text.Size(b.Limits.SkillBytes))
	}
	return nil
}
