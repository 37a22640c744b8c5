package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/knack/knack/internal/storage/cachefile"
	"github.com/knack/knack/internal/text"
)

// A repository is read through the user's own git, so that their credentials
// work, and from its objects, so that no line-end setting changes a byte. A remote
// one is fetched shallow into a cache, and its files only as they are needed.
type repository struct {
	*Fetcher
	dir     string
	remote  bool
	options []string
	commit  string
	objects map[string]string // by path
}

var fullCommit = pattern(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

func (f *Fetcher) git(ctx context.Context, spec *Spec) (*files, error) {
	r := &repository{Fetcher: f, dir: filepath.FromSlash(urlPath(spec.Location))}
	if r.remote = !spec.IsLocal(); r.remote {
		r.dir = filepath.Join(f.Cache, cachefile.Name(spec.Location))
		r.options = []string{"-c", "remote.origin.url=" + spec.address()}
	} else if _, err := os.Stat(r.dir); err != nil {
		return nil, errors.New("there is no such repository")
	}
	if f.Guard != nil {
		options, err := f.Guard.gitOptions(ctx, spec.Location)
		if err != nil {
			return nil, err
		}
		r.options = append(r.options, options...)
	}
	unlock, err := r.lock()
	if err != nil {
		return nil, err
	}
	fsys, err := r.open(ctx, spec)
	if r.remote && err != nil && ctx.Err() == nil && hasAny(err.Error(), ".lock", "corrupt", "bad object", "not a git repository", "empty", "not a tree") {
		if err = os.RemoveAll(r.dir); err == nil { // a killed fetch has left the cache unusable
			fsys, err = r.open(ctx, spec)
		}
	}
	if err != nil && r.remote && r.commit == "" && !r.hasFetched() {
		os.RemoveAll(r.dir)
	}
	unlock()
	spec.Commit = r.commit
	return &files{fsys: fsys, name: strings.TrimSuffix(path.Base(spec.Location), ".git"), read: r.readPaths}, err
}

func hasAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

func (r *repository) hasFetched() bool {
	refs, _ := os.ReadDir(filepath.Join(r.dir, "refs", "knack")) // no folder, no refs
	return len(refs) > 0
}

func (r *repository) lock() (unlock func(), err error) {
	if !r.remote {
		return func() {}, nil
	}
	if err := os.MkdirAll(r.Cache, 0o700); err != nil {
		return nil, err
	}
	return lockedfile.MutexAt(r.dir + ".lock").Lock()
}

func (r *repository) open(ctx context.Context, spec *Spec) (fs.FS, error) {
	if _, err := os.Stat(filepath.Join(r.dir, "HEAD")); r.remote && err != nil {
		if err := os.MkdirAll(r.dir, 0o700); err != nil {
			return nil, err
		}
		if _, err := r.run(ctx, "init", "--quiet", "--bare", "--template=", "."); err != nil {
			return nil, err
		}
	}
	if spec.refPath != "" {
		if err := r.divide(ctx, spec); err != nil {
			return nil, err
		}
	}
	var err error
	if r.commit, err = r.findCommit(ctx, cmp.Or(spec.Commit, spec.Ref, "HEAD")); err != nil {
		return nil, err
	}
	return r.list(ctx)
}

// divide splits a page's "ref/path", since a branch's name may have slashes.
func (r *repository) divide(ctx context.Context, spec *Spec) error {
	refs, err := r.talk(ctx, "", "ls-remote", "--heads", "--tags", "origin")
	ref, _, _ := strings.Cut(spec.refPath, "/")
	for line := range strings.FieldsSeq(string(refs)) {
		name := strings.TrimPrefix(strings.TrimPrefix(line, "refs/heads/"), "refs/tags/")
		if len(name) > len(ref) && strings.HasPrefix(spec.refPath+"/", name+"/") {
			ref = name
		}
	}
	spec.Ref, spec.Path, spec.refPath = ref, strings.Trim(spec.refPath[len(ref):], "/"), ""
	return cmp.Or(err, spec.Check())
}

func (r *repository) findCommit(ctx context.Context, ref string) (string, error) {
	known := func(name string) (string, error) {
		out, err := r.run(ctx, "rev-parse", "--verify", "--quiet", name+"^{commit}")
		if errors.Is(err, errSilent) {
			err = fmt.Errorf("it has no branch, tag or commit %q", ref)
		}
		return strings.TrimSpace(string(out)), err
	}
	if !r.remote {
		return known(ref)
	}
	now := time.Now()
	_ = os.Chtimes(r.dir, now, now) // only for gc
	if fullCommit().MatchString(ref) {
		if commit, err := known(ref); err == nil {
			return commit, nil
		}
	}
	local := "refs/knack/" + cachefile.Name(ref)
	fetch := []string{"fetch", "--progress", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--filter=blob:none"}
	_, err := r.talk(ctx, "", append(fetch, "--depth=1", "origin", "+"+ref+":"+local)...)
	if err != nil && hasAny(err.Error(), "does not support shallow") {
		_, err = r.talk(ctx, "", append(fetch, "origin", "+"+ref+":"+local)...)
	}
	if err == nil {
		return known(local)
	}
	if len(ref) < 7 || strings.Trim(ref, "0123456789abcdef") != "" || !hasAny(err.Error(), "remote ref", "unadvertised", "not our ref") {
		return "", err
	}
	// A commit that is abbreviated, or that the server gives only as part of a branch.
	if _, err := r.talk(ctx, "", append(fetch, "--depth=2147483647", "origin", "+refs/heads/*:refs/knack/heads/*", "+refs/tags/*:refs/knack/tags/*")...); err != nil {
		return "", err
	}
	return known(ref)
}

// errSilent is git failing without a word.
var errSilent = errors.New("git failed")

func (r *repository) command(ctx context.Context, stdin string, args ...string) *exec.Cmd {
	options := []string{"-c", "protocol.ext.allow=never", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.fsmonitor=false"}
	if r.remote {
		options = append(options, "--git-dir=.")
	}
	cmd := exec.CommandContext(ctx, "git", slices.Concat(options, r.options, args)...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = r.dir, strings.NewReader(stdin), time.Second
	// Inside a hook, these would point at the project's own repository.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}, name)
	})
	cmd.Env = append(cmd.Env, "LC_ALL=C", "GIT_CEILING_DIRECTORIES="+filepath.Dir(r.dir), "GIT_NO_REPLACE_OBJECTS=1")
	if !r.Interactive {
		cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0")
		endWithChildren(cmd)
	}
	return cmd
}

// run is for commands that must not reach the network, even for a missing object.
func (r *repository) run(ctx context.Context, args ...string) ([]byte, error) {
	cmd := r.command(ctx, "", args...)
	cmd.Env = append(cmd.Env, "GIT_ALLOW_PROTOCOL=none")
	return output(cmd, &transcript{})
}

// talk is for those that do.
func (r *repository) talk(ctx context.Context, stdin string, args ...string) ([]byte, error) {
	ctx, alive, stop := r.watchStall(ctx)
	defer stop()
	out, err := output(r.command(ctx, stdin, args...), &transcript{heard: func(line string) {
		alive()
		r.progress("%s", Redact(line))
	}})
	if cause := context.Cause(ctx); err != nil && cause != nil {
		return nil, cause
	}
	return out, err
}

func output(cmd *exec.Cmd, stderr *transcript) ([]byte, error) {
	cmd.Stderr = stderr
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("git is not installed, or not on PATH")
	} else if err != nil {
		return nil, stderr.failure()
	}
	return out, nil
}

// A transcript keeps the end of what git says.
type transcript struct {
	said  []byte
	heard func(line string)
}

func (t *transcript) Write(p []byte) (int, error) {
	const kept = 4096
	t.said = append(t.said, p...)
	t.said = t.said[max(len(t.said)-kept, 0):]
	if lines := bytes.FieldsFunc(p, isLineEnd); t.heard != nil && len(lines) > 0 {
		t.heard(strings.TrimSpace(string(lines[len(lines)-1])))
	}
	return len(p), nil
}

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' }

func (t *transcript) failure() error {
	lines := slices.DeleteFunc(strings.FieldsFunc(string(t.said), isLineEnd), func(line string) bool {
		return hasAny(line, "% (", " objects:", "Total ", "warning:", "hint:") || strings.TrimSpace(line) == ""
	})
	if len(lines) == 0 {
		return errSilent
	}
	said := text.Shorten(text.Fold(strings.Join(lines, " ")), 400)
	if hasAny(said, "Authentication", "could not read Username", "Permission denied") {
		said += "; if it is private, sign in so that 'git ls-remote' works on it"
	}
	return errors.New("git says: " + said)
}
