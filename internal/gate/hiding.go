package gate

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/scan"
)

// acceptHiding lets a person hide a skill from the model whatever the scan says of the skill. That only
// lessens what the model can read, so nobody has to call the findings harmless for it.
func (op Operation) acceptHiding(ctx context.Context, draft Draft, checked *Checked) error {
	if !checked.Blocked() || !checked.opened.UserOnly {
		return nil
	}
	// What cannot be opened was not in the index, and so is not being hidden.
	before, _ := draft.Base.Open(draft.Skill, op.gate.limits)
	if before == nil || before.UserOnly || before.Body != checked.opened.Body {
		return nil
	}
	if before.Description != checked.opened.Description || !sameBesidesHiding(draft.Base, draft.Files) {
		return nil
	}

	// The header and the policy file may have changed in other ways too.
	earlier, err := op.gate.scan(ctx, draft.Base)
	if err != nil {
		return err
	}
	if !hasOnlyFindingsOf(checked.scan, earlier) {
		return nil
	}

	checked.verdictAccepted = true
	// An admin's waiver is kept, or hiding the skill would also take away its slash command.
	checked.waived, err = op.gate.store.IsWaived(ctx, draft.Base.ID())
	return err
}

// sameBesidesHiding reports whether two versions differ only in the files that say whether a skill is hidden.
func sameBesidesHiding(a, b *tree.Tree) bool {
	others := func(t *tree.Tree) []tree.File {
		return slices.DeleteFunc(slices.Clone(t.AsFolder().Files), func(f tree.File) bool {
			return f.Mode.IsDir() || layout.IsEntry(f.Path) || f.Path == layout.Policy
		})
	}
	return slices.EqualFunc(others(a), others(b), func(x, y tree.File) bool {
		return x.Path == y.Path && x.Executable() == y.Executable() && slices.Equal(x.Content, y.Content)
	})
}

// hasOnlyFindingsOf ignores line numbers, which move when the header grows.
func hasOnlyFindingsOf(report, earlier *scan.Report) bool {
	sameFinding := func(a, b scan.Finding) bool {
		return a.Rule == b.Rule && a.File == b.File && a.Excerpt == b.Excerpt
	}
	return slices.EqualFunc(report.Findings, earlier.Findings, sameFinding) &&
		len(report.Uninspected) == len(earlier.Uninspected)
}
