package catalog

import (
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/skill"
)

// Evidence is what shows that a skill is a third party's.
type evidence uint8

const (
	noEvidence   evidence = iota
	byRecord              // a receipt or a lock names the skill where it lies
	byLink                // the skill is a link to one that is named so
	byHeader              // another installer has marked its header
	byContent             // its text is in the content log
	byLostFolder          // a receipt of its name on another shelf has lost its folder
	bySandbox             // it is from a sandbox's workspace
)

// wasInstalled reports whether an installer put the skill where it lies, and so a person chose that.
func (e evidence) wasInstalled() bool { return e == byRecord || e == byLink }

// WhyThirdParty tells a person why the skill counts as a third party's. It is "" if it does not.
func (s *Skill) WhyThirdParty() string {
	switch {
	case s.thirdParty == nil:
		return ""
	case s.evidence == byContent:
		return "it has the text of a third party's skill that knack has seen on this machine"
	case s.evidence == byLostFolder:
		return "it has the name of a third party's skill whose folder has gone from where it was installed"
	case s.evidence == bySandbox:
		return "it was written in the agent's sandbox"
	case s.evidence == noEvidence:
		return "it came with a project and has scanned as dangerous"
	}
	return "it is a third party's skill, or was made from one"
}

// A tracer finds the third-party skills of one stack.
type tracer struct {
	// lost has the receipts whose folders are gone: their files, by the skill's name.
	lost map[string][]string

	mu          sync.Mutex
	linkTargets map[string]origin.ThirdPartyNames // by the shelf that a link leads into
}

func newTracer(layers []Layer, parts []layerState) *tracer {
	t := &tracer{lost: map[string][]string{}, linkTargets: map[string]origin.ThirdPartyNames{}}
	for rank, p := range parts {
		if layers[rank].isScreenedFolder() {
			t.findLostReceipts(layers[rank].Shelf.Path("."), p)
		}
	}
	return t
}

func (t *tracer) findLostReceipts(dir string, p layerState) {
	receipts := origin.ReceiptNames(dir)
	if len(receipts) == 0 {
		return
	}

	present := make(map[string]bool, len(p.listing.Entries))
	for _, e := range p.listing.Entries {
		present[e.Path] = true
	}
	for _, problem := range p.listing.Problems {
		present[problem.Path] = true
	}
	for _, name := range receipts {
		if !present[name] && !present[name+".md"] {
			t.lost[name] = append(t.lost[name], origin.ReceiptPath(dir, name))
		}
	}
}

// trace marks the third-party skills of one layer, with the grants that count for all agents.
func (t *tracer) trace(skills []*Skill, snapshot *TrustSnapshot) {
	if snapshot == nil {
		snapshot = &TrustSnapshot{}
	}
	traceOne := func(i int) {
		s := skills[i]
		s.evidence = t.evidenceOn(s, snapshot)
		if s.evidence != noEvidence {
			s.markThirdParty(snapshot.Grants, "")
		}
	}

	if snapshot.Contents.IsEmpty() {
		for i := range skills {
			traceOne(i)
		}
		return
	}
	parallel.Each(len(skills), traceOne)
}

func (t *tracer) evidenceOn(s *Skill, snapshot *TrustSnapshot) evidence {
	switch {
	case s.Exposure == Sandboxed:
		return bySandbox
	case snapshot.Receipts[s.Path], s.isNamedBy(snapshot.Names), s.Candidate != nil && s.Candidate.HasReceipt:
		return byRecord
	case s.Linked && t.isLinkToThirdParty(s):
		return byLink
	case s.Marked:
		return byHeader
	case s.isCopyIn(snapshot.Contents):
		return byContent
	case t.hasLostFolder(s):
		return byLostFolder
	}
	return noEvidence
}

// folderName returns the name by which the skill's folder or loose file calls it.
func (s *Skill) folderName() string {
	base := s.Path
	if base == "." {
		base = filepath.Base(s.Location())
	}
	stem := layout.Stem(base, s.Loose())
	if stem == s.Name {
		return stem
	}
	return skill.Slug(stem)
}

// isNamedBy tries both of the skill's names, so that editing one does not clear it.
func (s *Skill) isNamedBy(names origin.ThirdPartyNames) bool {
	return !names.None() && (names.Has(s.Name) || names.Has(s.folderName()))
}

func (t *tracer) isLinkToThirdParty(s *Skill) bool {
	target, err := filepath.EvalSymlinks(s.Location())
	if err != nil {
		return false // nor can it be loaded
	}
	t.mu.Lock()
	defer t.mu.Unlock()

	dir := filepath.Dir(target)
	names, known := t.linkTargets[dir]
	if !known {
		names = origin.ReadThirdPartyNames(origin.ProvenanceFiles(dir))
		t.linkTargets[dir] = names
	}
	return names.Has(filepath.Base(target))
}

func (s *Skill) isCopyIn(contents *origin.Contents) bool {
	if !contents.MayHaveCopy(s.Name, s.Description, s.Doc.Ctime) {
		return false
	}
	if s.Screen != nil && s.Screen.isKnownCopy(s.Entry) {
		return true
	}

	opened, err := s.open()
	if err != nil {
		return true // it may be readable again by the time that it is loaded
	}
	return contents.HasCopy(opened, s.Doc.Ctime)
}

// hasLostFolder finds a skill that was moved and then edited. A namesake that has not changed since
// before the receipt was written cannot be that skill.
func (t *tracer) hasLostFolder(s *Skill) bool {
	if len(t.lost) == 0 || !s.isScreenedFolder() {
		return false
	}

	for _, name := range [...]string{s.Name, s.folderName()} {
		for _, receipt := range t.lost[name] {
			info, err := os.Stat(receipt)
			if err == nil && !origin.Predates(s.Doc.Ctime, info.ModTime().UnixNano()) {
				return true
			}
		}
	}
	return false
}

// recordThirdParty adds to the content log the texts that only their present place shows to be a third
// party's, so that they are still known after a move. Evidence that may be of a mere namesake is left
// out, since the log never forgets.
func (l *Layer) recordThirdParty(skills []*Skill, snapshot *TrustSnapshot) {
	if !l.isScreenedFolder() || l.Screen.Record == nil || snapshot == nil {
		return
	}

	placed := sync.OnceValue(func() origin.ThirdPartyNames { return snapshot.Names.PlacedIn(l.Shelf.Path(".")) })
	var unseen []*Skill
	for _, s := range skills {
		isCandidate := s.Danger != nil || s.evidence == byHeader || s.evidence == byRecord && !s.Linked
		if !isCandidate || snapshot.Contents.HasSeen(s.Name, s.Description, s.Doc.Ctime) {
			continue
		}
		if s.Danger != nil || s.Marked || s.isNamedBy(placed()) {
			unseen = append(unseen, s)
		}
	}
	if len(unseen) > 0 {
		l.Screen.Record(func() []origin.Sighting { return sightingsOf(unseen) })
	}
}

func sightingsOf(skills []*Skill) []origin.Sighting {
	opened := make([]*skill.Skill, len(skills))
	parallel.Each(len(skills), func(i int) {
		opened[i], _ = skills[i].open() // the next listing tries again
	})

	var sightings []origin.Sighting
	for i, s := range skills {
		if opened[i] != nil {
			sightings = append(sightings, origin.Sighting{Skill: opened[i], Since: time.Unix(0, s.Doc.Ctime)})
		}
	}
	return sightings
}
