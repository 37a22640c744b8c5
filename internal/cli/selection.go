package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// readsSkills gives a command the flags that choose which skills it sees.
func (s *session) readsSkills(cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	flags.StringArrayVar(&s.dirs, "dir", nil, "use only the skills in this `PATH`; repeatable, and the first wins")
	flags.StringVar(&s.refsFile, "refs", "", "use only the skills pinned in this `FILE` from 'knack refs --json'")
	_ = cmd.MarkFlagDirname("dir") // fails only for a flag that does not exist
	return cmd
}

// servesClient gives a command the flag that names a coding agent.
func (s *session) servesClient(cmd *cobra.Command) *cobra.Command {
	const usage = "leave out of the index the skills that the coding agent with this `ID` lists by itself"
	cmd.Flags().StringVar(&s.clientID, "client", "", usage)
	completeFlag(cmd, "client", client.IDs())
	return cmd
}

// codingAgent returns the client that --client names, or nil without that flag.
func (s *session) codingAgent() (*client.Client, error) {
	if s.clientID == "" {
		return nil, nil
	}
	found, err := client.Find(s.clientID)
	if err != nil {
		return nil, usageError{err}
	}
	return found, nil
}

// parseDirs reads each --dir as [SCOPE=]PATH.
func parseDirs(dirs []string) ([]stack.Source, error) {
	sources := make([]stack.Source, len(dirs))
	for i, dir := range dirs {
		parsed, err := parseDir(dir)
		if err != nil {
			return nil, err
		}
		if strings.TrimSpace(parsed.Dir) == "" {
			return nil, usagef("--dir needs a path that is not blank")
		}
		sources[i] = parsed
	}
	return sources, nil
}

func parseDir(dir string) (stack.Source, error) {
	scope, path, hasEquals := strings.Cut(dir, "=")
	if withoutScope(dir) != dir {
		return stack.Source{Dir: path, Scope: skill.Scope(scope)}, nil
	}

	// A folder may itself have "=" in its name. If there is no such folder, a scope was misspelled.
	if hasEquals && !strings.ContainsAny(scope, `/\`) {
		if _, err := os.Stat(dir); err != nil {
			return stack.Source{}, usagef("the scope %q is not admin, repo, user or system", scope)
		}
	}
	return stack.Source{Dir: dir, Scope: skill.ScopeRepo}, nil
}

// withoutScope returns the path of a --dir.
func withoutScope(dir string) string {
	scope, path, hasEquals := strings.Cut(dir, "=")
	if hasEquals && catalog.TierOf(skill.Scope(scope)) != "" {
		return path
	}
	return dir
}

// catalog returns the agent's catalog, narrowed to --refs if that is given.
func (s *session) catalog(ctx context.Context) (*catalog.Catalog, error) {
	a, err := s.open()
	if err != nil {
		return nil, err
	}
	skills, err := a.Catalog(s.agent)
	if err != nil {
		return nil, err
	}
	if s.refsFile == "" {
		return skills, nil
	}

	refs, err := readRefs(s.refsFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read the references in %s: %w; 'knack refs --json' writes them",
			s.refsFile, disk.Cause(err))
	}
	return skills.Pin(ctx, refs)
}

func readRefs(path string) ([]skill.Ref, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	decoded, _ := text.Decode(data) // text that is not Unicode fails as JSON

	var refs []skill.Ref
	err = json.Unmarshal([]byte(decoded), &refs)
	return refs, err
}

func (s *session) view(ctx context.Context) (*catalog.View, error) {
	skills, err := s.catalog(ctx)
	if err != nil {
		return nil, err
	}
	return s.viewOf(ctx, skills)
}

func (s *session) viewOf(ctx context.Context, skills *catalog.Catalog) (*catalog.View, error) {
	if skills.Settings().Disabled {
		s.warn("skills.enabled is false, so there are no skills; run: knack config set skills.enabled true")
	}
	return skills.View(ctx)
}

// findTargets resolves an argument that is a path or a skill's name. A path wins, but a bare word
// whose folder holds no skill is taken as a name. The session must be open.
func (s *session) findTargets(ctx context.Context, arg string) ([]author.Target, error) {
	targets, pathErr := targetsAt(ctx, arg, shelf.Options{Limits: s.app.Limits(), Own: s.app.Folders.Own()})
	if pathErr == nil || isSpelledAsPath(arg) {
		return targets, pathErr
	}

	view, err := s.view(ctx)
	if err != nil {
		return nil, err
	}
	named, err := author.Named(view, arg)
	if err == nil {
		return []author.Target{named}, nil
	}
	if errors.Is(pathErr, os.ErrNotExist) {
		return nil, fmt.Errorf("%w, and no such path", err)
	}
	return nil, pathErr
}

func targetsAt(ctx context.Context, path string, opts shelf.Options) ([]author.Target, error) {
	if _, err := os.Lstat(path); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, disk.Cause(err))
	}
	return author.AtPath(ctx, path, opts)
}

func isSpelledAsPath(arg string) bool {
	return strings.ContainsAny(arg, `/\`) || strings.HasPrefix(arg, ".")
}
