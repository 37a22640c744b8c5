package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/skill"
)

func newRefs(s *session) *cobra.Command {
	var disabled []string
	cmd := &cobra.Command{
		Use:   "refs --dir [SCOPE=]PATH...",
		Short: "Print portable references that pin skills by content",
		Long: `Print an id, a scope and a digest for each skill in exactly the folders given.
A reference holds no path. Any unreadable skill, or one id twice in a scope,
fails the whole command. Give the JSON to --refs to serve just that content.`,
		Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error { return runRefs(ctx, s, disabled) }),
	}
	cmd.Flags().StringArrayVar(&s.dirs, "dir", nil, "a folder, as `[SCOPE=]PATH`: admin, repo (the default), user or system")
	cmd.Flags().StringArrayVar(&disabled, "disable", nil, "drop the skill with this `ID` in every scope")
	_ = cmd.MarkFlagRequired("dir") // the flag exists
	return cmd
}

func runRefs(ctx context.Context, s *session, disabled []string) error {
	a, err := s.open()
	if err != nil {
		return err
	}
	sources, err := s.sources()
	if err != nil {
		return err
	}
	loader := skill.FolderLoader{Scopes: map[string]skill.Scope{}, Limits: a.Limits()}
	req := skill.Request{DisabledIDs: disabled}
	for _, source := range sources {
		// The loader knows a folder by its spelling, so a second scope needs another.
		for loader.Scopes[source.Dir] != "" && loader.Scopes[source.Dir] != source.Scope {
			source.Dir += "/."
		}
		loader.Scopes[source.Dir], req.Directories = source.Scope, append(req.Directories, source.Dir)
	}
	refs, err := skill.LoadRefs(ctx, loader, req)
	if err != nil {
		return err
	}
	if err := warnOfUnknownIDs(ctx, s, disabled); err != nil {
		return err
	}
	if s.json {
		return printJSON(s.output, refs)
	}
	for _, ref := range refs {
		s.line(span{dim, ref.Digest().String() + "  "}, span{plain, ref.String()})
	}
	return nil
}

// warnOfUnknownIDs keeps a slip from leaving a skill enabled unnoticed.
func warnOfUnknownIDs(ctx context.Context, s *session, ids []string) error {
	for _, id := range ids {
		view, err := s.view(ctx)
		if err != nil {
			return err
		}

		hasID := func(sk *catalog.Skill) bool { return skill.ID(sk.Name) == id }
		isKnown := slices.ContainsFunc(view.Skills, hasID) || slices.ContainsFunc(view.Withheld, hasID)
		if !isKnown && len(view.ProblemsNamed(id)) == 0 {
			s.warn("no skill has the id " + id + ", so --disable dropped nothing")
		}
	}
	return nil
}
