package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/shelf/origin"
)

// A startedLock is the result of 'knack init'.
type startedLock struct {
	Path    string `json:"path"`
	Created bool   `json:"created"`
}

func newInit(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Give this folder skills and a knack.lock of its own",
		Long: `Start an empty knack.lock in the working folder, so that 'knack install' and 'knack new' put
skills there. Use it in a package of a monorepo, or in a project that is no git repository.`,
		Args: arity(0, 0),
		RunE: s.interruptible(func(context.Context, []string) error { return runInit(s) }),
	}
}

func runInit(s *session) error {
	a, err := s.open()
	if err != nil {
		return err
	}
	if err := a.Folders.CheckMayHaveLock(); err != nil {
		return err
	}

	started := startedLock{Path: filepath.Join(a.Folders.WorkDir, origin.LockName)}
	started.Created, err = origin.StartLock(started.Path)
	if err != nil {
		return err
	}
	return printResult(s.output, started, printStartedLock)
}

func printStartedLock(out *output, started startedLock) {
	if started.Created {
		out.linef("Created %s. Skills that you install here now go beside it.", started.Path)
	} else {
		out.linef("%s is there already.", started.Path)
	}
}
