package source

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/shelf/origin"
)

// A survey reads the skills and the manifests of one source.
//
// A repository's files are downloaded in batches, each of which costs a request. One batch has the skills'
// documents and every manifest above them. Others follow only if a manifest names something elsewhere.
type survey struct {
	*Fetcher
	files  *fileSet
	source *Source
	root   string // the folder or file that was asked for, with links resolved

	skills   []*Skill
	byFolder map[string]*Skill // by path, with links resolved
	below    map[string][]*Skill

	searched   map[string]bool   // the folders that were searched for manifests
	queuedPath []string          // the manifests and locks for the next batch
	queuedFile []string          // the same, with links resolved
	content    map[string][]byte // of the manifests and locks
}

func (f *Fetcher) newSurvey(spec Spec, files *fileSet) *survey {
	return &survey{
		Fetcher:  f,
		files:    files,
		source:   &Source{Spec: spec, repository: files.repository},
		byFolder: map[string]*Skill{},
		below:    map[string][]*Skill{},
		searched: map[string]bool{},
		content:  map[string][]byte{},
	}
}

// queueManifests has the next batch read the manifests and locks in a folder, and in the folders above it.
func (s *survey) queueManifests(folder string) {
	for ; !s.searched[folder]; folder = path.Dir(folder) {
		s.searched[folder] = true
		for _, file := range pluginFiles {
			s.queue(path.Join(folder, file.path))
		}
		s.queue(path.Join(folder, origin.LockName))
		s.queue(path.Join(folder, origin.SkillsLock))
	}
}

// queue has the next batch read a file, if it exists.
func (s *survey) queue(name string) {
	if _, err := fs.Lstat(s.files.fsys, firstDotFolder(name)); err != nil {
		return // as for most folders, and at less cost than resolving each path
	}
	if file, err := resolveRegularFile(s.files.fsys, name); err == nil {
		s.queuedPath = append(s.queuedPath, name)
		s.queuedFile = append(s.queuedFile, file)
	}
}

// firstDotFolder cuts a path after its first element that starts with a dot.
func firstDotFolder(name string) string {
	elements := strings.Split(name, "/")
	for i, element := range elements {
		if strings.HasPrefix(element, ".") {
			return strings.Join(elements[:i+1], "/")
		}
	}
	return name
}

// readBatch adds the skills at some places, and reads the queued files along with their documents.
func (s *survey) readBatch(ctx context.Context, places []layout.Place, documents []string) error {
	for _, place := range places {
		s.queueManifests(place.Path)
	}
	if len(documents)+len(s.queuedFile) == 0 {
		return nil
	}
	contents, err := s.files.read(ctx, slices.Concat(documents, s.queuedFile))
	if err != nil {
		return err
	}

	for i, name := range s.queuedPath {
		s.content[name] = contents[len(documents)+i]
	}
	s.queuedPath, s.queuedFile = nil, nil
	for i, place := range places {
		s.addSkill(place, documents[i], contents[i], places)
	}
	return nil
}

// index makes a skill known by its folder, and by each folder above it.
func (s *survey) index(found *Skill) {
	s.skills = append(s.skills, found)

	target, _, err := resolveLinks(s.files.fsys, found.Path)
	if err != nil {
		target = found.Path
	}
	if s.byFolder[target] == nil || target == found.Path {
		s.byFolder[target] = found
	}
	for folder := found.Path; folder != "."; {
		folder = path.Dir(folder)
		s.below[folder] = append(s.below[folder], found)
	}
}

// inside returns the path that a manifest means, with links resolved, if it exists within the source.
func (s *survey) inside(folder, listed string) (target string, isFolder, ok bool) {
	joined := path.Join(folder, listed)
	if path.IsAbs(listed) || !filepath.IsLocal(filepath.FromSlash(joined)) {
		return "", false, false
	}
	target, info, err := resolveLinks(s.files.fsys, joined)
	if err != nil {
		return "", false, false
	}
	return target, info.IsDir(), true
}

// relative returns a path from the folder that was asked for, or false if it lies outside that folder.
func (s *survey) relative(name string) (string, bool) {
	return relativeTo(s.root, name)
}

// warn notes a manifest that cannot be followed.
func (s *survey) warn(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	if !slices.Contains(s.source.Warnings, warning) {
		s.source.Warnings = append(s.source.Warnings, warning)
	}
}
