package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/skill"
)

// A Reason is why a source does not offer one of its skills.
type Reason string

// The reasons.
const (
	ReasonExample     Reason = "example"
	ReasonDocs        Reason = "docs"
	ReasonFixture     Reason = "fixture"
	ReasonTemplate    Reason = "template"
	ReasonTranslation Reason = "translation"
	ReasonInternal    Reason = "internal"
	ReasonInstalled   Reason = "installed"
	ReasonOwn         Reason = "own"
	ReasonUnlisted    Reason = "unlisted"
	ReasonCopy        Reason = "copy"
	ReasonBuild       Reason = "build"
)

var explanations = map[Reason]string{
	ReasonExample:     "an example",
	ReasonDocs:        "part of the documentation",
	ReasonFixture:     "a test fixture",
	ReasonTemplate:    "a template",
	ReasonTranslation: "a translation",
	ReasonInternal:    "marked as internal",
	ReasonInstalled:   "installed there from elsewhere",
	ReasonOwn:         "for work on the source itself",
	ReasonUnlisted:    "not listed by its plugin's manifest",
	ReasonCopy:        "a copy",
	ReasonBuild:       "another client's build",
}

// String says the reason in words that follow "it is".
func (r Reason) String() string { return explanations[r] }

// Why says why the skill is left out, in words that follow "it is", or "" if the skill is offered.
func (s *Skill) Why() string {
	if s.original != nil {
		return s.Reason.String() + " of " + s.original.Path
	}
	return s.Reason.String()
}

// A listing says that one client's manifests have a skill in a plugin.
type listing struct {
	plugin *Plugin
	client string
	deep   bool // as in memberFolder
}

// markOf returns the reason that a skill's header gives for leaving the skill out, or "".
func markOf(parsed *skill.Skill) Reason {
	var header struct {
		Metadata struct{ Internal json.RawMessage }
	}
	_ = json.Unmarshal(parsed.Header(), &header) // a header of another shape has no mark
	switch {
	case strings.EqualFold(strings.Trim(string(header.Metadata.Internal), `"`), "true"):
		return ReasonInternal
	case origin.IsMarked(parsed):
		return ReasonInstalled
	}
	return ""
}

// judge decides which skills the source offers, and gives each of the others its reason.
func (s *survey) judge(ctx context.Context, plugins []*Plugin) error {
	listingRoots := map[string]bool{}
	for _, plugin := range plugins {
		for _, root := range plugin.roots {
			listingRoots[root] = listingRoots[root] || len(plugin.listed) > 0
		}
	}
	locked := s.lockedNames()
	for _, found := range s.skills {
		found.Reason = s.reasonOf(found, listingRoots, locked)
	}
	s.offerTheBestThereIs()

	byName := map[string][]*Skill{}
	for _, found := range s.skills {
		byName[found.Name] = append(byName[found.Name], found)
	}
	for _, namesakes := range byName {
		if len(namesakes) == 1 {
			continue
		}
		if err := s.judgeNamesakes(ctx, namesakes); err != nil {
			return err
		}
	}
	return nil
}

// reasonOf judges one skill by itself. Folders above the one that was asked for do not count.
func (s *survey) reasonOf(found *Skill, listingRoots map[string]bool, locked map[[2]string]bool) Reason {
	relative, _ := s.relative(found.Path)
	isNamed := slices.ContainsFunc(found.listings, func(l listing) bool { return !l.deep })
	_, _, inClientFolder := cutClientFolder(relative)

	switch {
	case len(s.skills) == 1 && relative == ".":
		return ""
	case found.mark == ReasonInternal:
		return ReasonInternal
	case isNamed || relative == "." || relative == "":
		return ""
	case found.mark != "":
		return found.mark
	case inClientFolder && locked[[2]string{found.place.project, found.Name}]:
		return ReasonInstalled
	}

	if reason := cmp.Or(asideReason(path.Dir(relative)), ownFolderReason(relative, found.Name)); reason != "" {
		return reason
	}
	switch {
	case len(found.listings) > 0:
		return ""
	case inClientFolder:
		return ReasonOwn
	case listingRoots[found.PluginRoot]:
		return ReasonUnlisted
	}
	return ""
}

// lockedNames returns the skills that the source's own locks record, each as its project's folder and its name.
func (s *survey) lockedNames() map[[2]string]bool {
	locked := map[[2]string]bool{}
	for file, data := range s.content {
		var names []string
		switch path.Base(file) {
		case origin.LockName:
			var lock struct{ Skills map[string]yaml.Node }
			_ = yaml.Unmarshal(data, &lock) // a damaged lock records nothing
			for name := range lock.Skills {
				names = append(names, name)
			}
		case origin.SkillsLock:
			lock, _ := decodeJSON[struct{ Skills map[string]json.RawMessage }](data)
			for name := range lock.Skills {
				names = append(names, name)
			}
		}
		for _, name := range names {
			locked[[2]string{path.Dir(file), skill.Slug(name)}] = true
		}
	}
	return locked
}

// offerTheBestThereIs offers some skills of a source that publishes none in the usual places.
func (s *survey) offerTheBestThereIs() {
	tiers := [][]Reason{
		{""},
		{ReasonUnlisted},
		{ReasonOwn},
		{ReasonDocs, ReasonExample},
		{ReasonTemplate, ReasonTranslation},
		{ReasonFixture},
	}
	for _, tier := range tiers {
		isOffered := false
		for _, found := range s.skills {
			if slices.Contains(tier, found.Reason) {
				found.Reason = ""
				isOffered = true
			}
		}
		if isOffered {
			return
		}
	}
}

// judgeNamesakes tells the copies, builds and translations of a skill from different skills of its name.
func (s *survey) judgeNamesakes(ctx context.Context, namesakes []*Skill) error {
	s.dropLesser(namesakes)
	slices.SortStableFunc(namesakes, func(a, b *Skill) int { return cmp.Compare(a.rank(), b.rank()) })

	var heads []*Skill
	byDocument := map[[sha256.Size]byte][]*Skill{}
	for _, found := range namesakes {
		if !slices.Contains([]Reason{"", ReasonOwn, ReasonUnlisted}, found.Reason) {
			continue
		}
		same, err := s.findSame(ctx, found, byDocument[found.documentSum])
		if err != nil {
			return err
		}
		if same != nil && (same.Reason == "" || same.original != nil) {
			found.leaveOutFor(same, ReasonCopy)
			continue
		}
		byDocument[found.documentSum] = append(byDocument[found.documentSum], found)

		if i := slices.IndexFunc(heads, found.isBuildOf); i >= 0 {
			found.leaveOutFor(heads[i], ReasonBuild)
		} else if found.Reason == "" {
			heads = append(heads, found)
		}
	}
	return nil
}

// leaveOutFor leaves a skill out as a copy or a build of another. A copy of one client's build is a build too,
// since it may be the one that lies in a second client's folder.
func (s *Skill) leaveOutFor(other *Skill, reason Reason) {
	s.original = other.Original()
	s.Reason = reason
	if other.Reason == ReasonBuild {
		s.Reason = ReasonBuild
	}
	if s.Reason == ReasonBuild {
		s.original.builds = append(s.original.builds, s)
	}
}

// dropLesser leaves out the namesakes in folders such as skills/zh-CN, if there is one in a plainer folder.
func (s *survey) dropLesser(namesakes []*Skill) {
	lesser := map[*Skill]Reason{}
	hasPlain := false
	for _, found := range namesakes {
		if found.Reason != "" {
			continue
		}
		relative, _ := s.relative(found.Path)
		reason := lesserReason(path.Dir(relative))
		if reason == "" || slices.ContainsFunc(found.listings, func(l listing) bool { return !l.deep }) {
			hasPlain = true
		} else {
			lesser[found] = reason
		}
	}
	if !hasPlain {
		return
	}
	for found, reason := range lesser {
		found.Reason = reason
	}
}

// rank orders namesakes, so that the one that stands for its copies and builds comes first.
func (s *Skill) rank() int {
	demerits := []bool{
		s.Reason != "",
		s.linked,
		s.place.client != "",
		s.place.project != "",
		s.place.client != "claude",
	}
	rank := 0
	for _, applies := range demerits {
		rank *= 2
		if applies {
			rank++
		}
	}
	return rank
}

// findSame returns the one of some skills with the same document that has the same files too, or nil.
func (s *survey) findSame(ctx context.Context, found *Skill, others []*Skill) (*Skill, error) {
	for _, other := range others {
		// A link to the document, or the document alone in a client's folder, adds nothing to the skill.
		if found.document == other.document || found.Reason != "" {
			return other, nil
		}
		// The same words lead to other files in another plugin.
		if found.usesPlugin && found.isInOtherPluginThan(other) {
			continue
		}
		mine, err := s.contentOf(ctx, found)
		if err != nil {
			return nil, err
		}
		theirs, err := s.contentOf(ctx, other)
		if err != nil {
			return nil, err
		}
		if mine == theirs {
			return other, nil
		}
	}
	return nil, nil
}

// contentOf returns a digest of a skill's files. A repository's files are not downloaded for it.
func (s *survey) contentOf(ctx context.Context, found *Skill) (string, error) {
	if found.contentSum != "" {
		return found.contentSum, nil
	}

	sum := sha256.New()
	// A skill that cannot be read whole equals no other. Installing it reports the reason.
	walkErr := fs.WalkDir(s.files.fsys, found.Path, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || layout.IsLitter(entry.Name()) {
			return err
		}
		target, info, err := resolveLinks(s.files.fsys, name)
		if err != nil {
			return err
		}
		identity := target
		if info.Mode().IsRegular() {
			identity, err = s.files.identify(ctx, target)
		}
		relative, _ := relativeTo(found.Path, name)
		fmt.Fprintf(sum, "%q %t %q\n", relative, info.Mode()&0o111 != 0, identity)
		return err
	})

	found.contentSum = string(sum.Sum(nil))
	if walkErr != nil {
		found.contentSum = found.Path
	}
	return found.contentSum, ctx.Err()
}
