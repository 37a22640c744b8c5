package origin

import (
	"bytes"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/storage/disk"
)

// attributes keep git from changing the bytes that the lock describes, and have it merge two locks. The union
// merge is built into git, so nobody has to configure it. They are written all at once and never vary, so two
// branches that each add them do not conflict.
var attributes = []string{
	"/" + LockName + " merge=union",
	"/" + PatchDir + "/** -text",
	"/.agents/skills/** -text",
}

const maxAttributesBytes = 1 << 20

// AttributesPath returns the .gitattributes beside a lock.
func AttributesPath(lockFile string) string {
	return filepath.Join(filepath.Dir(lockFile), ".gitattributes")
}

// HasAttributes reports whether the .gitattributes beside a lock mentions it. The lock's path may be "".
func HasAttributes(lockFile string) bool {
	if lockFile == "" {
		return false
	}
	content, _ := disk.ReadFile(AttributesPath(lockFile), maxAttributesBytes) // no file, no mention
	return bytes.Contains(content, []byte(LockName))
}

// addAttributes appends to the .gitattributes beside a lock, if the lock is in a repository. A file that
// already mentions the lock is left alone, so a team can choose otherwise.
func addAttributes(lockFile string) error {
	path := AttributesPath(lockFile)
	if !isInRepository(filepath.Dir(lockFile)) {
		return nil
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil // git does not follow a link here either
	}

	old, err := disk.ReadFile(path, maxAttributesBytes)
	if err != nil && !disk.IsAbsent(err) {
		return err
	}
	isUTF16 := bytes.IndexByte(old, 0) >= 0
	if isUTF16 || bytes.Contains(old, []byte(LockName)) {
		return nil
	}

	lineEnd := "\n"
	if bytes.Contains(old, []byte("\r\n")) {
		lineEnd = "\r\n"
	}
	added := strings.Join(attributes, lineEnd) + lineEnd
	if len(old) > 0 && !bytes.HasSuffix(old, []byte("\n")) {
		added = lineEnd + added
	}
	return disk.Replace(path, old, slices.Concat(old, []byte(added)), 0o644)
}

func isInRepository(dir string) bool {
	for !disk.Exists(filepath.Join(dir, ".git")) {
		if dir == filepath.Dir(dir) {
			return false
		}
		dir = filepath.Dir(dir)
	}
	return true
}

// fromGit returns a file as a commit or a stage of the index has it, or "" if git cannot say.
func fromGit(path, revision string) string {
	content, _ := tryGit(filepath.Dir(path), "cat-file", "blob", revision+":./"+filepath.Base(path))
	return content
}

// IsTracked reports whether git tracks any file in a folder.
func IsTracked(dir string) bool {
	// From the folder above, since a skill may hold a repository of its own.
	files, _ := tryGit(filepath.Dir(dir), "ls-files", "--", filepath.Base(dir))
	return files != ""
}

// TrackedIn returns a test of whether git may track a path in a folder. If git cannot say, every path may be tracked.
func TrackedIn(dir string) func(name string) bool {
	folder := filepath.Base(dir)
	listing, isKnown := tryGit(filepath.Dir(dir), "--literal-pathspecs", "ls-files", "-z", "--", folder)
	tracked := map[string]bool{}
	for name := range strings.SplitSeq(listing, "\x00") {
		tracked[name] = true
	}

	return func(name string) bool {
		// Of a submodule, git lists only the folder.
		for name = path.Join(folder, name); name != "."; name = path.Dir(name) {
			if tracked[name] {
				return true
			}
		}
		return !isKnown
	}
}

// tryGit returns what a command that only reads has printed, and whether it worked.
func tryGit(dir string, args ...string) (string, bool) {
	if !isInRepository(dir) {
		return "", false
	}

	// A repository's fsmonitor setting names a program, which reading the index would run.
	args = slices.Concat([]string{"-c", "core.fsmonitor=false"}, args)
	cmd := exec.Command("git", args...) //nolint:noctx // one local read
	cmd.Dir = dir
	// In a hook these are set, and relative to another folder.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	output, err := cmd.Output()
	if err != nil {
		return "", false
	}
	return string(output), true
}
