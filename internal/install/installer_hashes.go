package install

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // it is git's hash, and nothing is trusted by it
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/knack/knack/internal/format/tree"
)

// hashMatches reports whether files are those of the hash that the other installer has recorded.
func (c importCandidate) hashMatches(files *tree.Tree) bool {
	if len(c.hash) == hex.EncodedLen(sha1.Size) {
		return hex.EncodeToString(gitTreeID(files.Files)) == c.hash
	}
	return computedHash(files) == c.hash
}

// computedHash hashes files as the npm program skills does, which sorts as JavaScript does in English.
func computedHash(t *tree.Tree) string {
	order := collate.New(language.English)
	files := slices.Clone(t.Files)
	slices.SortFunc(files, func(a, b tree.File) int { return order.CompareString(a.Path, b.Path) })

	sum := sha256.New()
	for _, f := range files {
		if f.Mode.IsRegular() && !strings.Contains("/"+f.Path, "/node_modules/") {
			sum.Write([]byte(f.Path))
			sum.Write(f.Content)
		}
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// gitTreeID returns the ID that git gives to a folder of files.
func gitTreeID(files []tree.File) []byte {
	// Git sorts a folder as if its name ended in a slash.
	entries := map[string][]byte{}
	folders := map[string][]tree.File{}
	for _, f := range files {
		name, rest, isDeeper := strings.Cut(f.Path, "/")
		switch {
		case !f.Mode.IsRegular():
		case isDeeper:
			f.Path = rest
			folders[name] = append(folders[name], f)
		case f.Executable():
			entries[name] = gitTreeEntry("100755", name, gitObjectID("blob", f.Content))
		default:
			entries[name] = gitTreeEntry("100644", name, gitObjectID("blob", f.Content))
		}
	}
	for name, within := range folders {
		entries[name+"/"] = gitTreeEntry("40000", name, gitTreeID(within))
	}

	var listing bytes.Buffer
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		listing.Write(entries[key])
	}
	return gitObjectID("tree", listing.Bytes())
}

func gitTreeEntry(mode, name string, id []byte) []byte {
	return append([]byte(mode+" "+name+"\x00"), id...)
}

func gitObjectID(kind string, content []byte) []byte {
	sum := sha1.New() //nolint:gosec // as above
	fmt.Fprintf(sum, "%s %d\x00", kind, len(content))
	sum.Write(content)
	return sum.Sum(nil)
}
