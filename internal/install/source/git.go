package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/knack/knack/internal/storage/cachefile"
	"github.com/knack/knack/internal/storage/disk"
)

// A repository is a git repository that is being read.
//
// It is read with the user's own git, so that their credentials work, and from git's objects, so
// that no line-ending setting changes a byte. A remote repository is fetched into a cache without
// its history, and its files are downloaded only when they are needed.
type repository struct {
	*Fetcher
	spec    Spec
	depth   int    // how many repositories this one is a submodule within
	dir     string // the local repository, or the cache of a remote one
	remote  bool
	options []string // given to every git command

	commit   string
	objects  map[string]string // the object ID of each path in the commit
	links    []string          // the paths of the commit's symbolic links
	gitlinks []string          // the paths of the commit's submodules

	mu         sync.Mutex // guards the rest, and is held with the cache's lock
	refs       refList    // nil until they are needed
	hasHistory bool
}

var fullCommit = lazyRegexp(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// openRepository returns the files of the commit that a spec names, and records that commit in spec.
func (f *Fetcher) openRepository(ctx context.Context, spec *Spec) (*fileSet, error) {
	return f.openNested(ctx, spec, 0)
}

// openNested is openRepository for a repository that is a submodule at some depth.
func (f *Fetcher) openNested(ctx context.Context, spec *Spec, depth int) (*fileSet, error) {
	r, err := f.newRepository(ctx, *spec)
	if err != nil {
		return nil, err
	}
	r.depth = depth

	files, submodules, err := r.openFiles(ctx, spec)
	if err != nil {
		return nil, err
	}
	// The lock has been given up, since a submodule may be another commit of the same repository.
	return files, files.addSubmodules(ctx, submodules, spec.Path)
}

// openFiles returns the commit's own files, and its submodules.
func (r *repository) openFiles(ctx context.Context, spec *Spec) (*fileSet, []*submodule, error) {
	unlock, err := r.lock()
	if err != nil {
		return nil, nil, err
	}
	defer unlock()

	fsys, err := r.open(ctx, spec)
	if r.remote && ctx.Err() == nil && isDamagedCache(err) {
		fsys, err = r.reopen(ctx, spec)
	}
	if err != nil {
		if r.remote && r.commit == "" && !r.hasFetched() {
			os.RemoveAll(r.dir) // a mistyped address leaves no empty cache behind
		}
		return nil, nil, err
	}

	spec.Commit = r.commit
	name := strings.TrimSuffix(path.Base(spec.Location), ".git")
	files := &fileSet{fsys: fsys, name: name, read: r.readPaths, repository: r, links: r.links}
	return files, r.listSubmodules(ctx), nil
}

func (f *Fetcher) newRepository(ctx context.Context, spec Spec) (*repository, error) {
	r := &repository{Fetcher: f, spec: spec, remote: !spec.IsLocal()}
	if r.remote {
		r.dir = filepath.Join(f.Cache, cachefile.Name(spec.Location))
		// The address is an option of each command, so that its password is never written to the cache.
		r.options = []string{"-c", "remote.origin.url=" + spec.addressWithLogin()}
	} else {
		r.dir = filepath.FromSlash(urlPath(spec.Location))
		if _, err := os.Stat(r.dir); err != nil {
			return nil, errors.New("there is no such repository")
		}
	}

	if f.Guard != nil {
		options, err := f.Guard.gitOptions(ctx, spec.Location)
		if err != nil {
			return nil, err
		}
		r.options = append(r.options, options...)
	}
	return r, nil
}

// isDamagedCache reports whether git failed on what a killed fetch leaves behind.
func isDamagedCache(err error) bool {
	return gitSaid(err, ".lock", "corrupt", "bad object", "not a git repository", "empty", "not a tree")
}

// hasFetched reports whether any fetch into the cache has ever succeeded.
func (r *repository) hasFetched() bool {
	refs, _ := os.ReadDir(filepath.Join(r.dir, "refs", "knack")) // a missing folder has no refs
	return len(refs) > 0
}

// lock keeps other goroutines out of the repository, and other processes out of the cache. A local
// repository is only read, and needs no lock file.
func (r *repository) lock() (unlock func(), err error) {
	if !r.remote {
		r.mu.Lock()
		return r.mu.Unlock, nil
	}
	if err := os.MkdirAll(r.Cache, 0o700); err != nil {
		return nil, err
	}
	unlockFile, err := disk.LockFile(r.dir + ".lock")
	if err != nil {
		return nil, err
	}

	r.mu.Lock()
	return func() {
		r.mu.Unlock()
		unlockFile()
	}, nil
}

// open finds the commit that a spec names, and lists its files.
func (r *repository) open(ctx context.Context, spec *Spec) (fs.FS, error) {
	if r.remote {
		if err := r.createCache(ctx); err != nil {
			return nil, err
		}
	}
	ref, err := r.chooseRef(ctx, spec)
	if err != nil {
		return nil, err
	}

	commit, err := r.findCommit(ctx, ref)
	if err != nil {
		return nil, err
	}
	r.commit = commit
	return r.list(ctx)
}

// reopen deletes the cache, and opens the repository from scratch.
func (r *repository) reopen(ctx context.Context, spec *Spec) (fs.FS, error) {
	if err := os.RemoveAll(r.dir); err != nil {
		return nil, err
	}
	r.commit = ""
	return r.open(ctx, spec)
}

// createCache creates the bare repository that fetches go into, unless it exists.
func (r *repository) createCache(ctx context.Context) error {
	if _, err := os.Stat(filepath.Join(r.dir, "HEAD")); err == nil {
		return nil
	}
	if err := os.MkdirAll(r.dir, 0o700); err != nil {
		return err
	}
	_, err := r.runOffline(ctx, "init", "--quiet", "--bare", "--template=", ".")
	return err
}

// findCommit returns the ID of the commit that a ref names, and fetches the commit if need be.
func (r *repository) findCommit(ctx context.Context, ref string) (string, error) {
	if !r.remote {
		return r.revParse(ctx, ref, ref)
	}

	now := time.Now()
	_ = os.Chtimes(r.dir, now, now) // only 'knack gc' reads this time, to find unused caches

	// A full commit ID cannot move, so a cached commit needs no request.
	if fullCommit().MatchString(ref) {
		if commit, err := r.revParse(ctx, ref, ref); err == nil {
			return commit, nil
		}
	}

	localRef := "refs/knack/" + cachefile.Name(ref)
	err := r.fetchRef(ctx, ref, localRef)
	if err == nil {
		return r.revParse(ctx, localRef, ref)
	}
	if !looksLikeCommit(ref) || !gitSaid(err, "remote ref", "unadvertised", "not our ref") {
		return "", err
	}

	// The commit is abbreviated, or the server sends it only as part of a branch.
	if err := r.fetchAllHistory(ctx); err != nil {
		return "", err
	}
	return r.revParse(ctx, ref, ref)
}

// looksLikeCommit reports whether a ref could be a commit ID, in full or abbreviated.
func looksLikeCommit(ref string) bool {
	const shortest = 7
	return len(ref) >= shortest && strings.Trim(ref, "0123456789abcdef") == ""
}

// revParse returns the commit that a local name points at. Its error quotes userRef, which is the
// name that the user knows.
func (r *repository) revParse(ctx context.Context, name, userRef string) (string, error) {
	out, err := r.runOffline(ctx, "rev-parse", "--verify", "--quiet", name+"^{commit}")
	if errors.Is(err, errGitSilent) {
		return "", fmt.Errorf("it has no branch, tag or commit %q", userRef)
	}
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(string(out)), nil
}

// fetchRef fetches one remote ref as localRef, without its history where the server allows that.
func (r *repository) fetchRef(ctx context.Context, ref, localRef string) error {
	refspec := "+" + ref + ":" + localRef
	_, err := r.runOnline(ctx, "", fetchCommand("--depth=1", "origin", refspec)...)
	if gitSaid(err, "does not support shallow") {
		_, err = r.runOnline(ctx, "", fetchCommand("origin", refspec)...)
	}
	return err
}

// fetchAllHistory fetches every commit of every branch and tag.
func (r *repository) fetchAllHistory(ctx context.Context) error {
	// git takes this depth as unlimited. Unlike --unshallow, it also works in a complete repository.
	const unlimitedDepth = "--depth=2147483647"

	args := fetchCommand(unlimitedDepth, "origin", "+refs/heads/*:refs/knack/heads/*", "+refs/tags/*:refs/knack/tags/*")
	_, err := r.runOnline(ctx, "", args...)
	return err
}

// fetchCommand returns the arguments of a 'git fetch' that downloads no file unless it is named.
func fetchCommand(args ...string) []string {
	fetch := []string{
		"fetch", "--progress", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--filter=blob:none",
	}
	return slices.Concat(fetch, args)
}
