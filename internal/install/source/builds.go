package source

import (
	"path"
	"slices"
	"strings"
)

// clientFolders maps the names that repositories give a client's folder to a word for that client. The word is
// the client's ID or its first part. Any other folder such as .roo/skills is its own word.
var clientFolders = map[string]string{
	"claude": "claude", "claude-code": "claude", "codex": "codex", "cursor": "cursor",
	"gemini": "gemini", "gemini-cli": "gemini",
	"github": "github", "copilot": "github", "github-copilot": "github", "vscode": "github",
	"opencode": "opencode", "windsurf": "windsurf", "kiro": "kiro", "cline": "cline", "openclaw": "openclaw",
	"factory": "droid", "kilocode": "kilo", "agent": "antigravity", "antigravity": "antigravity",
}

// genericFolders stand beside clients' folders, and hold the build for any client.
var genericFolders = []string{"agents", "generic", "universal"}

// plainFolders say nothing of what a skill is about, so dist/claude/a can be a build of skills/a.
var plainFolders = []string{"skills", "dist", "build", ""}

// A placement is what a skill's path says of the client that the skill was made for.
type placement struct {
	client string // "" for any
	// stem is the path without the plain folders, and those that name a client.
	stem string
	// project is the folder above the client's own, such as .claude/skills, or "" if the skill is in none.
	project string
}

func placementOf(skillPath string) placement {
	var p placement
	var inClientFolder bool
	p.project, p.client, inClientFolder = cutClientFolder(skillPath)

	var kept []string
	for element := range strings.SplitSeq(path.Dir(skillPath), "/") {
		word := folderWord(element)
		if slices.Contains(plainFolders, word) {
			continue
		}
		client := clientFolders[word]
		if client == "" && !slices.Contains(genericFolders, word) {
			kept = append(kept, element)
		} else if !inClientFolder {
			p.client = client
		}
	}
	p.stem = strings.Join(kept, "/")
	return p
}

// isBuildOf reports whether a skill is its namesake, made for another client.
func (s *Skill) isBuildOf(head *Skill) bool {
	for _, mine := range s.listings {
		isOtherClients := func(l listing) bool { return l.plugin == mine.plugin && l.client != mine.client }
		if slices.ContainsFunc(head.listings, isOtherClients) && !head.isListedFor(mine.client) {
			return true
		}
	}

	if s.place.client == head.place.client || s.linked || s.isInOtherPluginThan(head) {
		return false
	}
	if s.place.project == "" {
		return s.place.stem == head.place.stem
	}
	_, isInSameProject := relativeTo(s.place.project, head.Path)
	return isInSameProject
}

// isInOtherPluginThan reports whether one client is offered two skills in different plugins. The folders
// plugins/codex and plugins/gemini then say what the plugins are about, and not whom they are for.
func (s *Skill) isInOtherPluginThan(other *Skill) bool {
	theirs := other.Plugins()
	if slices.ContainsFunc(s.listings, func(l listing) bool { return slices.Contains(theirs, l.plugin) }) {
		return false
	}
	return slices.ContainsFunc(s.listings, func(l listing) bool { return other.isListedFor(l.client) })
}

func (s *Skill) isListedFor(client string) bool {
	return slices.ContainsFunc(s.listings, func(l listing) bool { return l.client == client })
}

// Builds returns every build of the skill, the one for any client first. Most skills have only themselves.
func (s *Skill) Builds() []*Skill {
	head := s.Original()
	return append([]*Skill{head}, head.builds...)
}

// BuildFor returns the build that the source makes for a client, or nil if it makes none.
//
// A copy in a client's folder beside a published skill may be only what the repository installed for itself,
// so it counts only if a person has named the client.
func (s *Skill) BuildFor(clientID string, named bool) *Skill {
	isFor := func(word string) bool {
		return word != "" && (clientID == word || strings.HasPrefix(clientID, word+"-"))
	}
	builds := s.Builds()
	isPublished := builds[0].place.project == ""

	var best *Skill
	bestScore := 0
	for _, build := range builds {
		score := 0
		if slices.ContainsFunc(build.listings, func(l listing) bool { return isFor(l.client) }) {
			score += 2
		}
		mayBeOwn := isPublished && build.place.project != "" && score == 0
		if isFor(build.place.client) && (named || !mayBeOwn) {
			score++
		}
		if score > bestScore {
			best, bestScore = build, score
		}
	}
	return best
}

// BuildLike returns the build for the same client as the build that once lay at a path, or else the skill itself.
func (s *Skill) BuildLike(oldPath string) *Skill {
	client := placementOf(oldPath).client
	for _, build := range s.Builds() {
		if client != "" && build.place.client == client {
			return build
		}
	}
	return s
}

// IsForOneClient reports whether the skill's folder names the client that the skill was made for.
func (s *Skill) IsForOneClient() bool { return s.place.client != "" }
