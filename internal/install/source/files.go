package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A fileSet is the files of a source, whatever its kind.
type fileSet struct {
	// fsys has the names, modes and link targets. For a repository it has no other content.
	fsys fs.FS
	// read returns the content of each path. A repository downloads content only at this point.
	read func(ctx context.Context, paths []string) ([][]byte, error)
	// name stands in for the folder name of a skill at the source's root.
	name string
	// dir is the root on disk, if the source is a folder.
	dir string
	// lone says that the source is a marketplace's file, without the folders beside that file.
	lone bool

	// repository is nil unless the source is one. links are then the paths of its symbolic links.
	repository *repository
	links      []string
	// submodules are by their paths. If there are any, own is fsys without their files.
	submodules map[string]*submodule
	own        fs.FS
}

// identify returns a text that is the same for two of the source's files only if their content is.
func (files *fileSet) identify(ctx context.Context, name string) (string, error) {
	if files.repository != nil && files.repository.objects[name] != "" {
		return files.repository.objects[name], nil
	}
	contents, err := files.read(ctx, []string{name})
	if err != nil {
		return "", err
	}
	return skill.Digest(sha256.Sum256(contents[0])).String(), nil
}

// open returns the files of a repository, a download or a local path. For a repository it also
// fills in the spec's ref, path and commit.
func (f *Fetcher) open(ctx context.Context, spec *Spec) (*fileSet, error) {
	if spec.Kind == Git {
		return f.openRepository(ctx, spec)
	}
	files, err := f.openFiles(ctx, *spec)
	if err != nil {
		return nil, err
	}
	return files, files.addEmptySubmodules(ctx, spec.Path)
}

// openFiles returns the files of a download or a local path.
func (f *Fetcher) openFiles(ctx context.Context, spec Spec) (*fileSet, error) {
	if spec.Kind != URL {
		return f.openPath(spec.Location)
	}
	data, err := f.get(ctx, spec.addressWithLogin())
	if err != nil {
		return nil, err
	}
	return f.unpack(data, urlPath(spec.Location))
}

// openPath opens a folder, an archive or a Markdown file on this machine.
func (f *Fetcher) openPath(name string) (*fileSet, error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return f.openFolder(name), nil
	}

	data, err := disk.ReadFile(name, f.Limits.SkillBytes)
	if err != nil {
		return nil, disk.Cause(err)
	}
	if folder, ok := marketplaceFolder(filepath.ToSlash(name)); ok {
		return f.openFolder(filepath.FromSlash(folder)), nil
	}
	if standsForFolder(name, data) {
		return f.openFolder(filepath.Dir(name)), nil
	}
	return f.unpack(data, filepath.ToSlash(name))
}

// standsForFolder reports whether a file is the SKILL.md of a folder that is named after the skill.
// A SKILL.md that was saved among other downloads must not bring those files with it.
func standsForFolder(name string, document []byte) bool {
	if !layout.IsEntry(filepath.Base(name)) {
		return false
	}
	parsed, err := skill.Parse("", document)
	if err != nil {
		return false
	}
	folder := filepath.Base(filepath.Dir(name))
	return parsed.Name == skill.Slug(folder)
}

func (f *Fetcher) openFolder(dir string) *fileSet {
	files := f.openFS(disk.Dir(dir), filepath.Base(dir))
	files.dir = dir
	return files
}

func (f *Fetcher) openFS(fsys fs.FS, name string) *fileSet {
	read := func(_ context.Context, paths []string) ([][]byte, error) {
		contents := make([][]byte, len(paths))
		for i, file := range paths {
			content, err := readLimited(fsys, file, f.Limits)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file, disk.Cause(err))
			}
			if _, isPointer := parseLFSPointer(content); isPointer {
				return nil, fault.Invalidf("%s: %w", file, errLFSPointer)
			}
			contents[i] = content
		}
		return contents, nil
	}
	return &fileSet{fsys: fsys, name: name, read: read}
}

// readLimited reads a file, unless the file alone is over the size limit of a skill.
func readLimited(fsys fs.FS, name string, limits skill.Limits) ([]byte, error) {
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, err
	}
	budget := tree.Budget{Limits: limits}
	if err := budget.Spend(info.Size()); err != nil {
		return nil, err
	}
	return fs.ReadFile(fsys, name)
}

// unpack opens an archive or a single Markdown document. The content decides which it is, and
// filename gives a name to a skill whose header has none.
func (f *Fetcher) unpack(data []byte, filename string) (*fileSet, error) {
	if _, isPointer := parseLFSPointer(data); isPointer {
		return nil, errLFSPointer
	}
	name := strings.TrimSuffix(layout.Stem(filename, true), ".tar")
	if tree.IsArchive(data) {
		unpacked, err := tree.Unpack(data, f.Limits)
		if err != nil {
			return nil, err
		}
		return f.openFS(unpacked.FS(), name), nil
	}

	if isMarketplace(data) {
		return f.openLoneMarketplace(data)
	}
	if err := checkMarkdown(data, filename); err != nil {
		return nil, err
	}
	if layout.IsEntry(path.Base(filename)) {
		name = path.Base(path.Dir(filename))
	}
	single, err := tree.New([]tree.File{tree.Plain(layout.Entry, data, false)})
	if err != nil {
		return nil, err
	}
	return f.openFS(single.FS(), name), nil
}

// openLoneMarketplace opens a marketplace's file as a source that has nothing else.
func (f *Fetcher) openLoneMarketplace(manifest []byte) (*fileSet, error) {
	single, err := tree.New([]tree.File{tree.Plain(marketplaceFiles[0].path, manifest, false)})
	if err != nil {
		return nil, err
	}
	files := f.openFS(single.FS(), "")
	files.lone = true
	return files, nil
}

var (
	errWebPage = errors.New("the answer is a web page, perhaps an error or a login, and not a skill; " +
		"give the address of the raw file")
	errUnknownFormat = errors.New("it is neither a zip or tar archive nor Markdown")

	archiveExtensions = []string{".zip", ".gz", ".tgz", ".tar"}

	htmlStart = lazyRegexp(`(?s)^(<!--.*?-->\s*)*` +
		`<(!doctype|\?xml|html|head|body|title|meta|h[1-3]|div|p|pre|center|script|span|main|br|b|a|error)[\s>/]`)
)

// checkMarkdown refuses what servers send in place of a document: a web page, a JSON error, binary
// data, nothing at all, or text where the file's name promised an archive.
func checkMarkdown(data []byte, filename string) error {
	const sniffBytes = 2048
	decoded, _ := text.Decode(data[:min(len(data), sniffBytes)])
	start := strings.ToLower(strings.TrimSpace(decoded))

	switch {
	case htmlStart().MatchString(start):
		return errWebPage
	case slices.Contains(archiveExtensions, path.Ext(filename)):
		return errUnknownFormat
	case text.IsBinary(decoded), strings.HasPrefix(start, `{"`), start == "":
		return errUnknownFormat
	}
	return nil
}
