package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/skill"
)

type refsOptions struct {
	session  *session
	disabled []string
}

func newRefs(s *session) *cobra.Command {
	opts := &refsOptions{session: s}
	cmd := &cobra.Command{
		Use:   "refs --dir [SCOPE=]PATH...",
		Short: "Print portable references that pin skills by their content",
		Long: `Print an ID, a scope and a digest for each skill in the folders that you give.
A reference holds no path. Give the JSON output to --refs to serve exactly that content.
The command fails if a skill cannot be read, or if a scope has the same ID twice.`,
		Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			return runRefs(ctx, opts)
		}),
	}

	flags := cmd.Flags()
	flags.StringArrayVar(&s.dirs, "dir", nil,
		"read this folder, as `[SCOPE=]PATH`; SCOPE is admin, repo (the default), user or system")
	flags.StringArrayVar(&opts.disabled, "disable", nil, "leave out the skill with this `ID`, in every scope")
	_ = cmd.MarkFlagRequired("dir") // fails only for a flag that does not exist
	return cmd
}

func runRefs(ctx context.Context, opts *refsOptions) error {
	s := opts.session
	a, err := s.open()
	if err != nil {
		return err
	}
	sources, err := parseDirs(s.dirs)
	if err != nil {
		return err
	}

	loader := skill.FolderLoader{Scopes: map[string]skill.Scope{}, Limits: a.Limits()}
	request := skill.Request{DisabledIDs: opts.disabled}
	for _, folder := range sources {
		// The loader knows a folder by its spelling, so the same folder in a second scope needs another.
		dir := folder.Dir
		for loader.Scopes[dir] != "" && loader.Scopes[dir] != folder.Scope {
			dir += "/."
		}
		loader.Scopes[dir] = folder.Scope
		request.Directories = append(request.Directories, dir)
	}

	refs, err := skill.LoadRefs(ctx, loader, request)
	if err != nil {
		return err
	}
	if err := opts.warnOfUnknownIDs(ctx); err != nil {
		return err
	}
	return printResult(s.output, refs, func(out *output, refs []skill.Ref) {
		for _, ref := range refs {
			out.line(dim(ref.Digest().String()+"  "), plain(ref.String()))
		}
	})
}

// warnOfUnknownIDs keeps a typing mistake in --disable from leaving a skill enabled unnoticed.
func (opts *refsOptions) warnOfUnknownIDs(ctx context.Context) error {
	if len(opts.disabled) == 0 {
		return nil
	}
	view, err := opts.session.view(ctx)
	if err != nil {
		return err
	}

	for _, id := range opts.disabled {
		hasID := func(found *catalog.Skill) bool { return skill.ID(found.Name) == id }
		isKnown := slices.ContainsFunc(view.Skills, hasID) || slices.ContainsFunc(view.Withheld, hasID)
		if !isKnown && len(view.ProblemsNamed(id)) == 0 {
			opts.session.warn("no skill has the id " + id + ", so --disable dropped nothing")
		}
	}
	return nil
}
