package private

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"mvdan.cc/sh/v3/pattern"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/lru"
	"github.com/knack/knack/internal/text/fault"
)

const (
	ignoreFile     = ".gitignore"
	maxIgnoreBytes = 1 << 20
)

// A rule is one line of an ignore file. The rules are matched here and not by
// git, because an archive has no repository and a server need not have git.
type rule struct {
	glob        *regexp.Regexp
	negated     bool
	foldersOnly bool
	anchored    bool // it matches the path from its file's folder, and not a name at any depth
}

// A ruleFile is the rules of one ignore file.
type ruleFile struct {
	folder string // from the top of the repository, with a final slash; "" for the top
	rules  []rule
}

// parsedRules saves compiling a repository's rules again for each of its skills.
var parsedRules = lru.New[string, []rule](maxIgnoreBytes)

func parseRules(content []byte) []rule {
	rules, known := parsedRules.Get(string(content))
	if known {
		return rules
	}

	// PowerShell's ">" writes UTF-16. These decoders replace what is invalid, and never fail.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content)
	for line := range strings.Lines(string(decoded)) {
		parsed, ok := parseRule(strings.TrimRight(line, "\r\n"))
		if ok {
			rules = append(rules, parsed)
		}
	}

	parsedRules.Put(string(content), rules, len(content)+1)
	return rules
}

// parseRule reports false for a line that matches nothing, as a malformed one does in git.
func parseRule(line string) (rule, bool) {
	glob := strings.TrimRight(line, " ")
	if strings.HasSuffix(glob, `\`) && glob != line {
		glob += " "
	}
	if glob == "" || glob[0] == '#' {
		return rule{}, false
	}

	var r rule
	glob, r.negated = strings.CutPrefix(glob, "!")
	glob, r.foldersOnly = strings.CutSuffix(glob, "/")
	r.anchored = strings.Contains(glob, "/")
	glob = strings.TrimPrefix(glob, "/")

	expression, err := pattern.Regexp(glob, pattern.Filenames|pattern.EntireString|pattern.GlobLeadingDot)
	if err != nil {
		return rule{}, false
	}
	r.glob, err = regexp.Compile(expression)
	return r, err == nil
}

func (r rule) matches(name string, isFolder bool) bool {
	if r.foldersOnly && !isFolder {
		return false
	}
	if !r.anchored {
		name = path.Base(name)
	}
	return r.glob.MatchString(name)
}

// ignores reports whether the last rule that matches a path ignores it. The
// files are those of the folders above the path, from the top down.
func ignores(files []ruleFile, name string, isFolder bool) bool {
	for _, file := range slices.Backward(files) {
		relative := strings.TrimPrefix(name, file.folder)
		for _, r := range slices.Backward(file.rules) {
			if r.matches(relative, isFolder) {
				return !r.negated
			}
		}
	}
	return false
}

// ignoresAll reports whether rules ignore a skill's document by ignoring whatever is in its folder.
func ignoresAll(files []ruleFile, folder, document string) bool {
	const anyName = "\x00"
	return ignores(files, folder+document, false) && ignores(files, folder+anyName, false)
}

// readRules returns no rules where there is no regular file, since git follows no link to one.
func readRules(fsys fs.FS, name string) ([]rule, error) {
	info, err := fs.Lstat(fsys, name)
	if disk.IsAbsent(err) || err == nil && !info.Mode().IsRegular() {
		return nil, nil
	}
	if err == nil && info.Size() > maxIgnoreBytes {
		err = fault.Invalidf("it is over 1 MiB; shorten it")
	}

	var content []byte
	if err == nil {
		content, err = fs.ReadFile(fsys, name)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the ignore rules in %s: %w", name, disk.Cause(err))
	}
	return parseRules(content), nil
}

// A repository is what the git repository around a skill says of it.
type repository struct {
	dir    string // the skill's folder on disk
	prefix string // that folder from the top of the repository, with a final slash; "" for the top
	rules  []ruleFile
}

// repositoryOf returns the zero repository for a skill that is in none.
//
// A repository may ignore a whole skill. If knack installed that skill, no rule of the repository is
// about its files. Otherwise the rules for particular files still count, since those may name secrets.
func repositoryOf(dir, document string, isInstalled bool) (repository, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return repository{}, err
	}
	dir, err = filepath.EvalSymlinks(dir)
	if err != nil {
		return repository{}, err
	}

	top := dir
	var steps []string
	for !disk.Exists(filepath.Join(top, ".git")) {
		if top == filepath.Dir(top) {
			return repository{}, nil
		}
		steps = append(steps, filepath.Base(top))
		top = filepath.Dir(top)
	}

	fsys := os.DirFS(top)
	excluded, err := readRules(fsys, ".git/info/exclude")
	if err != nil {
		return repository{}, err
	}
	repo := repository{dir: dir, rules: []ruleFile{{rules: excluded}}}
	ignoredWhole := false
	for _, step := range slices.Backward(steps) {
		rules, err := readRules(fsys, repo.prefix+ignoreFile)
		if err != nil {
			return repository{}, err
		}
		repo.rules = append(repo.rules, ruleFile{folder: repo.prefix, rules: rules})
		if ignores(repo.rules, repo.prefix+step, true) {
			ignoredWhole = true
		}
		repo.prefix += step + "/"
	}

	if !ignoredWhole && !ignoresAll(repo.rules, repo.prefix, document) {
		return repo, nil
	}
	if isInstalled {
		return repository{}, nil
	}
	for i, file := range repo.rules {
		repo.rules[i] = withoutBlanketRules(file, repo.prefix, document)
	}
	return repo, nil
}

// hasReceipt reports whether knack has recorded installing the skill in a folder. Package origin,
// which writes receipts, is a layer above this one.
func hasReceipt(dir string) bool {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = disk.RealPath(absolute)
	}
	return disk.Exists(filepath.Join(filepath.Dir(dir), ".knack", "receipts", filepath.Base(dir)+".json"))
}

// withoutBlanketRules drops the rules, such as "*", that ignore whatever is in a skill's folder.
func withoutBlanketRules(file ruleFile, folder, document string) ruleFile {
	isBlanket := func(r rule) bool {
		return ignoresAll([]ruleFile{{folder: file.folder, rules: []rule{r}}}, folder, document)
	}
	return ruleFile{folder: file.folder, rules: slices.DeleteFunc(slices.Clone(file.rules), isBlanket)}
}

// tracked returns the skill's files that git tracks, and their folders, to which no ignore rule applies.
func (r repository) tracked() map[string]bool {
	if r.dir == "" {
		return nil
	}

	// A repository's fsmonitor setting names a program, which reading the index would run.
	list := exec.Command("git", "-c", "core.fsmonitor=false", "ls-files", "-z") //nolint:noctx // one local read
	list.Dir = r.dir
	list.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "GIT_DIR=") || strings.HasPrefix(pair, "GIT_WORK_TREE=") ||
			strings.HasPrefix(pair, "GIT_INDEX_FILE=")
	})
	output, err := list.Output()
	if err != nil {
		return nil // without git's word, whatever a rule ignores stays private
	}

	tracked := map[string]bool{}
	for name := range strings.SplitSeq(string(output), "\x00") {
		for ; name != "" && name != "."; name = path.Dir(name) {
			tracked[name] = true
		}
	}
	return tracked
}
