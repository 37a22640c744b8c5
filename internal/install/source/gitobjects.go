package source

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/format/tree"
)

// The modes that 'git ls-tree' prints for entries other than plain files.
const (
	gitModeExecutable = "100755"
	gitModeSymlink    = "120000"
	gitModeSubmodule  = "160000"
)

// list returns the commit's paths, modes and link targets. The files in the result are empty; use
// readPaths for their content.
func (r *repository) list(ctx context.Context) (fs.FS, error) {
	out, err := r.runOffline(ctx, "ls-tree", "-r", "-z", "--full-tree", r.commit)
	if err != nil {
		return nil, err
	}

	r.objects = map[string]string{}
	r.links, r.gitlinks = nil, nil
	var files, links []tree.File
	var linkObjects []string
	for entry := range strings.SplitSeq(string(out), "\x00") {
		// An entry is "mode type object<tab>path".
		header, name, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(header)
		if len(fields) != 3 {
			continue
		}
		mode, object := fields[0], fields[2]
		r.objects[name] = object

		switch mode {
		case gitModeSymlink:
			links = append(links, tree.File{Path: name, Mode: fs.ModeSymlink})
			linkObjects = append(linkObjects, object)
			r.links = append(r.links, name)
		case gitModeSubmodule:
			files = append(files, tree.File{Path: name, Mode: fs.ModeDir | 0o755})
			r.gitlinks = append(r.gitlinks, name)
		default:
			files = append(files, tree.Plain(name, nil, mode == gitModeExecutable))
		}
	}

	targets, err := r.readObjects(ctx, linkObjects)
	if err != nil {
		return nil, err
	}
	for i := range links {
		links[i].Content = targets[i]
	}

	listing, err := tree.New(append(files, links...))
	if err != nil {
		return nil, err
	}
	return listing.FS(), nil
}

// readPaths returns the content of each of some paths in the commit.
func (r *repository) readPaths(ctx context.Context, paths []string) ([][]byte, error) {
	objects := make([]string, len(paths))
	for i, name := range paths {
		objects[i] = r.objects[name]
	}

	if r.remote { // a local repository is read by many at once
		unlock, err := r.lock()
		if err != nil {
			return nil, err
		}
		defer unlock()
	}

	contents, err := r.readObjects(ctx, objects)
	if err != nil {
		return nil, err
	}
	return contents, r.replaceLFSPointers(ctx, paths, contents)
}

// readObjects returns the content of each object. The caller holds the cache's lock.
func (r *repository) readObjects(ctx context.Context, objects []string) ([][]byte, error) {
	if len(objects) == 0 {
		return nil, nil
	}
	if r.remote {
		if err := r.fetchMissing(ctx, objects); err != nil {
			return nil, err
		}
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stderr := &gitStderr{}
	cmd := r.offlineCommand(ctx, strings.Join(objects, "\n")+"\n", "cat-file", "--batch", "--buffer")
	cmd.Stderr = stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	contents, readErr := r.readBatch(bufio.NewReaderSize(stdout, 64<<10), len(objects))
	if readErr != nil {
		cancel() // git would otherwise block on output that nobody reads
	}
	waitErr := cmd.Wait()

	// If the output merely ended early, git's own message is the better explanation.
	if waitErr != nil && (readErr == nil || errors.Is(readErr, io.EOF)) {
		return nil, stderr.failure()
	}
	return contents, readErr
}

// readBatch reads count objects from 'git cat-file --batch'. Each is a line "object type size",
// then the content, then a newline.
func (r *repository) readBatch(in *bufio.Reader, count int) ([][]byte, error) {
	contents := make([][]byte, count)
	budget := tree.Budget{Limits: r.Limits}
	for i := range contents {
		header, err := in.ReadString('\n')
		if err != nil {
			return nil, err
		}
		header = strings.TrimSpace(header)

		lastField := header[strings.LastIndexByte(header, ' ')+1:]
		size, err := strconv.ParseInt(lastField, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("git lacks an object: %s", header)
		}
		if err := budget.Spend(size); err != nil {
			return nil, err
		}

		withNewline := make([]byte, size+1)
		if _, err := io.ReadFull(in, withNewline); err != nil {
			return nil, err
		}
		contents[i] = withNewline[:size]
	}
	return contents, nil
}

// fetchMissing downloads in one request those of the objects that the cache lacks. Left to itself,
// git would make a request for each file.
func (r *repository) fetchMissing(ctx context.Context, objects []string) error {
	out, err := r.runOffline(ctx, "rev-list", "--objects", "--missing=print", "--quiet", "--no-walk", r.commit)
	if err != nil {
		return err
	}
	missing := map[string]bool{}
	for line := range strings.FieldsSeq(string(out)) {
		missing[strings.TrimPrefix(line, "?")] = true
	}

	var wanted []string
	for _, object := range objects {
		if missing[object] {
			wanted = append(wanted, object)
		}
	}
	if len(wanted) == 0 {
		return nil
	}

	args := append([]string{"-c", "fetch.negotiationAlgorithm=noop"}, fetchCommand("--stdin", "origin")...)
	_, err = r.runOnline(ctx, strings.Join(wanted, "\n")+"\n", args...)
	return err
}
