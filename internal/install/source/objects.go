package source

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/format/tree"
)

// list returns the commit's paths and modes, with no content but the links'.
func (r *repository) list(ctx context.Context) (fs.FS, error) {
	out, err := r.run(ctx, "ls-tree", "-r", "-z", "--full-tree", r.commit)
	if err != nil {
		return nil, err
	}
	r.objects = map[string]string{}
	var entries, links []tree.File
	var linkObjects []string
	for line := range strings.SplitSeq(strings.TrimSuffix(string(out), "\x00"), "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(about)
		if len(fields) != 3 {
			continue
		}
		switch r.objects[name] = fields[2]; fields[0] {
		case "120000":
			links, linkObjects = append(links, tree.File{Path: name, Mode: fs.ModeSymlink}), append(linkObjects, fields[2])
		case "160000":
			entries = append(entries, tree.File{Path: name, Mode: fs.ModeIrregular})
		default:
			entries = append(entries, tree.Plain(name, nil, fields[0] == "100755"))
		}
	}
	targets, err := r.readObjects(ctx, linkObjects)
	if err != nil {
		return nil, err
	}
	for i := range links {
		links[i].Content = targets[i]
	}
	t, err := tree.New(append(entries, links...))
	if err != nil {
		return nil, err
	}
	return t.FS(), nil
}

func (r *repository) readPaths(ctx context.Context, paths []string) ([][]byte, error) {
	objects := make([]string, len(paths))
	for i, p := range paths {
		objects[i] = r.objects[p]
	}
	unlock, err := r.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	return r.readObjects(ctx, objects)
}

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
	cmd, stderr := r.command(ctx, strings.Join(objects, "\n")+"\n", "cat-file", "--batch", "--buffer"), &transcript{}
	cmd.Env, cmd.Stderr = append(cmd.Env, "GIT_ALLOW_PROTOCOL=none"), stderr
	pipe, err := cmd.StdoutPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		return nil, err
	}
	contents, err := r.readBatch(bufio.NewReaderSize(pipe, 64<<10), len(objects))
	if err != nil {
		cancel()
	}
	if cmd.Wait() != nil && (err == nil || errors.Is(err, io.EOF)) {
		err = stderr.failure()
	}
	return contents, err
}

// readBatch reads answers of the form "object type size", the content, and a line end.
func (r *repository) readBatch(in *bufio.Reader, count int) ([][]byte, error) {
	contents, budget := make([][]byte, count), tree.Budget{Limits: r.Limits}
	for i := range contents {
		line, err := in.ReadString('\n')
		if err != nil {
			return nil, err
		}
		size, err := strconv.ParseInt(strings.TrimSpace(line[strings.LastIndexByte(line, ' ')+1:]), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("git lacks an object: %s", strings.TrimSpace(line))
		}
		if err := budget.Spend(size); err != nil {
			return nil, err
		}
		content := make([]byte, size+1)
		if _, err := io.ReadFull(in, content); err != nil {
			return nil, err
		}
		contents[i] = content[:size]
	}
	return contents, nil
}

// fetchMissing gets in one request what git would otherwise ask for one file at a time.
func (r *repository) fetchMissing(ctx context.Context, objects []string) error {
	out, err := r.run(ctx, "rev-list", "--objects", "--missing=print", "--quiet", "--no-walk", r.commit)
	missing := map[string]bool{}
	for line := range strings.FieldsSeq(string(out)) {
		missing[strings.TrimPrefix(line, "?")] = true
	}
	wanted := slices.DeleteFunc(slices.Clone(objects), func(object string) bool { return !missing[object] })
	if err != nil || len(wanted) == 0 {
		return err
	}
	_, err = r.talk(ctx, strings.Join(wanted, "\n")+"\n", "-c", "fetch.negotiationAlgorithm=noop",
		"fetch", "--progress", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--filter=blob:none", "--stdin", "origin")
	return err
}
