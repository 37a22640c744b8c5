package manifest

import (
	"bytes"
	"context"
	"crypto/sha1" //nolint:gosec // git names files by it
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/knack/knack/internal/format/tree"
)

// A checkout tells whether what is read from a folder is what its repository's commit has. Asking git for local
// changes would run whatever filters that repository names.
type checkout struct {
	dir     string
	commit  string
	blobs   map[string]bool // the IDs of the commit's files
	differs bool
}

// openCheckout returns nil if the folder is in no repository, or that has no commit. The methods accept nil.
func openCheckout(ctx context.Context, dir string) *checkout {
	git := func(args ...string) (string, error) {
		out, err := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...).Output()
		return strings.TrimSuffix(string(out), "\n"), err
	}
	commit, err := git("rev-parse", "--verify", "--quiet", "HEAD")
	if err != nil {
		return nil
	}
	prefix, err := git("rev-parse", "--show-prefix")
	if err != nil {
		return nil
	}
	listing, err := git("ls-tree", "-r", "-z", "--full-tree", commit)
	if err != nil {
		return nil
	}

	c := &checkout{dir: dir, commit: commit, blobs: map[string]bool{}}
	for line := range strings.SplitSeq(listing, "\x00") {
		facts, name, _ := strings.Cut(line, "\t") // MODE TYPE ID, and the path
		c.blobs[facts[strings.LastIndexByte(facts, ' ')+1:]] = true
		if inFolder, ok := strings.CutPrefix(name, prefix); ok {
			_, err := os.Lstat(filepath.Join(dir, filepath.FromSlash(inFolder)))
			c.differs = c.differs || err != nil
		}
	}
	return c
}

// compare notes whether the commit lacks a content. Git may have given a file other line ends.
func (c *checkout) compare(content []byte) {
	if c == nil || c.blobs[c.blobID(content)] {
		return
	}
	if !c.blobs[c.blobID(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")))] {
		c.differs = true
	}
}

// compareSkill takes a skill's own files, and the paths from the folder of those that were copied into it.
func (c *checkout) compareSkill(own *tree.Tree, copied []string) {
	if c == nil {
		return
	}
	for _, file := range own.Files {
		c.compare(file.Content)
	}
	for _, name := range copied {
		content, err := os.ReadFile(filepath.Join(c.dir, filepath.FromSlash(name)))
		c.differs = c.differs || err != nil
		c.compare(content)
	}
}

func (c *checkout) blobID(content []byte) string {
	sum := sha1.New() //nolint:gosec // git names files by it
	if len(c.commit) == hex.EncodedLen(sha256.Size) {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", len(content))
	sum.Write(content)
	return hex.EncodeToString(sum.Sum(nil))
}
