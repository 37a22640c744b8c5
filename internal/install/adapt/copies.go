package adapt

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// The limits of what is copied into one skill.
const (
	MaxCopies    = 1000
	MaxCopyBytes = 32 << 20
	// What the copies link to in turn is followed for MaxFurtherSteps links, and to MaxFurtherCopies files.
	// What a copied script names is followed further, since a script without its parts is of no use.
	MaxFurtherSteps  = 2
	MaxFurtherCopies = 25
	maxScriptParts   = 200
)

const (
	// copiesFolder is where in a skill its copies lie, laid out as in the source so that they find each other.
	copiesFolder = "_linked"
	// copiedEntry is the name of a copy of a SKILL.md, which no client must take for a skill.
	copiedEntry = "SKILL.copy.md"
)

// A copier keeps what has been copied into a skill, and what more fits.
type copier struct {
	copiesFolder string
	copies       []tree.File
	recorded     map[string]string // as an adaptation has them
	sources      map[string]bool   // the paths in the surroundings that are copied, and their folders
	skipped      map[string]bool

	filesLeft   int
	bytesLeft   int64
	furtherLeft int
	partsLeft   int
}

func newCopier(own *tree.Tree, limits skill.Limits) copier {
	c := copier{
		copiesFolder: copiesFolder,
		recorded:     map[string]string{},
		sources:      map[string]bool{},
		skipped:      map[string]bool{},
		filesLeft:    min(MaxCopies, limits.Files-len(own.Files)),
		bytesLeft:    limits.SkillBytes,
		furtherLeft:  MaxFurtherCopies,
		partsLeft:    maxScriptParts,
	}
	for _, file := range own.Files {
		c.bytesLeft -= int64(len(file.Content))
	}
	c.bytesLeft = min(c.bytesLeft, MaxCopyBytes)

	// A skill that knack installed may have been published again, with its copies.
	for {
		if _, err := fs.Stat(own.FS(), c.copiesFolder); err != nil {
			return c
		}
		c.copiesFolder += "_"
	}
}

// A request is for the files of one target.
type request struct {
	ref   *reference
	files []string
	steps int
}

// copyTargets copies what some references name, as far as the limits allow, and leads the references there.
// It returns the copies that are text.
func (m *mender) copyTargets(ctx context.Context, refs []*reference) ([]*textFile, error) {
	requests := m.chooseCopies(refs)
	contents, err := m.readRequests(ctx, requests)
	if err != nil {
		return nil, err
	}

	var texts []*textFile
	for _, r := range requests {
		added, ok := m.addCopies(r, contents)
		if !ok {
			m.skip(r.ref)
		}
		texts = append(texts, added...)
	}

	for _, ref := range refs {
		if ref.spelling != "" && m.sources[ref.target] {
			m.respell(ref, m.placeOfCopy(ref.target, ref.isFolder))
		}
	}
	return texts, nil
}

// chooseCopies returns the requests that are within the bounds on steps and files.
func (m *mender) chooseCopies(refs []*reference) []request {
	// A large folder must not crowd out single files, nor a further link one of the skill's own.
	ordered := slices.Clone(refs)
	slices.SortStableFunc(ordered, func(a, b *reference) int { return cmp.Compare(m.rank(a), m.rank(b)) })

	var requests []request
	seen := map[string]bool{}
	chosen := map[string]bool{}
	for _, ref := range ordered {
		if seen[ref.target] {
			continue
		}
		r := request{ref: ref, steps: m.stepsTo(ref)}
		isPart := ref.in.steps > 0 && ref.in.kind.isScript()
		if !isPart && (r.steps > 1+MaxFurtherSteps || r.steps > 1 && ref.isFolder) {
			if ref.isLink || !ref.isFolder {
				m.skip(ref)
			}
			continue
		}
		seen[ref.target] = true

		r.files = m.filesAt(ref.target, ref.isFolder)
		r.files = slices.DeleteFunc(r.files, func(name string) bool { return m.sources[name] || chosen[name] })
		if !m.spend(len(r.files), r.steps, isPart) {
			m.skip(ref)
			continue
		}
		for _, name := range r.files {
			chosen[name] = true
		}
		requests = append(requests, r)
	}
	return requests
}

func (m *mender) rank(ref *reference) int {
	rank := 2 * m.stepsTo(ref)
	if ref.isFolder {
		rank++
	}
	return rank
}

// stepsTo counts the links that lead to a reference's target from a skill that a person chose.
func (m *mender) stepsTo(ref *reference) int {
	if m.indirect && ref.in.steps == 0 && ref.in.kind == prose && m.skillAround(ref.target) != "" {
		return 2
	}
	return ref.in.steps + 1
}

// spend counts some files against the limits, if they fit.
func (c *copier) spend(files, steps int, isPart bool) bool {
	left := c.filesLeft
	switch {
	case isPart:
		left = min(left, c.partsLeft)
	case steps > 1:
		left = min(left, c.furtherLeft)
	}
	if files > left {
		return false
	}

	c.filesLeft -= files
	if isPart {
		c.partsLeft -= files
	} else if steps > 1 {
		c.furtherLeft -= files
	}
	return true
}

// filesAt lists a target's files, and stops once they are too many. Of a skill in a folder, it lists only the document.
func (m *mender) filesAt(target string, isFolder bool) []string {
	if !isFolder {
		return []string{target}
	}

	var files []string
	folders := []string{target}
	for len(folders) > 0 && len(files) <= MaxCopies {
		folder := folders[0]
		folders = folders[1:]
		onlyDocument := folder != target && m.skillAround(folder) == folder

		for _, child := range m.names(folder) {
			name := path.Join(folder, child)
			leadsTo, isFolder, ok := m.around.Stat(name)
			switch {
			case !ok, onlyDocument && !layout.IsEntry(child):
			case !isFolder:
				files = append(files, name)
			case leadsTo == name: // a link to a folder could loop
				folders = append(folders, name)
			}
		}
	}
	return files
}

// readRequests reads all files at once, since a repository takes a download for each reading. The result lacks the
// files of a request that is too large to read.
func (m *mender) readRequests(ctx context.Context, requests []request) (map[string]tree.File, error) {
	contents := map[string]tree.File{}
	read := func(names []string) error {
		if len(names) == 0 {
			return nil
		}
		files, err := m.around.Read(ctx, names)
		for _, file := range files {
			contents[file.Path] = file
		}
		return err
	}

	var all []string
	for _, r := range requests {
		all = append(all, r.files...)
	}
	err := read(all)
	if err == nil || fault.KindOf(err) != fault.Invalid {
		return contents, err
	}

	for _, r := range requests {
		if err := read(r.files); err != nil && fault.KindOf(err) != fault.Invalid {
			return nil, err
		}
	}
	return contents, nil
}

// addCopies adds all of a request's files, or none, and returns those that are text.
func (m *mender) addCopies(r request, contents map[string]tree.File) ([]*textFile, bool) {
	var size int64
	for _, name := range r.files {
		file, ok := contents[name]
		if !ok {
			return nil, false
		}
		size += int64(len(file.Content))
	}
	if size > m.bytesLeft {
		return nil, false
	}
	m.bytesLeft -= size

	var texts []*textFile
	for _, name := range r.files {
		file := contents[name]
		file.Path = m.placeOfCopy(name, false)
		for above := name; above != "."; above = path.Dir(above) {
			m.sources[above] = true
		}
		if _, isOwn := m.own.Find(file.Path); isOwn || m.recorded[file.Path] != "" {
			continue
		}

		m.copies = append(m.copies, file)
		m.recorded[file.Path] = m.around.FromRoot(name)
		if in := m.textOf(file, name, r.steps); in != nil {
			texts = append(texts, in)
		}
	}
	return texts, true
}

// placeOfCopy returns where in the skill a copy lies. What lay in the skill's own folder stays where it was.
func (m *mender) placeOfCopy(source string, isFolder bool) string {
	place, isInside := within(m.folder, source)
	if !isInside {
		place = path.Join(m.copiesFolder, source)
	}
	if !isFolder && layout.IsEntry(path.Base(place)) {
		return path.Join(path.Dir(place), copiedEntry)
	}
	return place
}

// skip notes a target that is not copied.
func (m *mender) skip(ref *reference) {
	list := &m.result.NotFollowed
	if m.stepsTo(ref) == 1 {
		list = &m.result.TooLarge
	}
	if !m.skipped[ref.target] {
		m.skipped[ref.target] = true
		*list = append(*list, ref.target)
	}
}

func (c *copier) isCopied(source string) bool { return c.sources[source] }
