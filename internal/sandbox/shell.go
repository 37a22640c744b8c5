package sandbox

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/tree"
)

// A Machine is a sandbox that is reached through its provider.
type Machine interface {
	// Upload writes a file into a folder that exists.
	Upload(ctx context.Context, path string, content []byte) error
	// Run returns what a program printed on both its streams, and its exit code.
	Run(ctx context.Context, argv ...string) (output []byte, code int, err error)
}

// MaxOutput is the most that a Machine need keep of what a program prints.
const MaxOutput = 64 << 20

// How long one sync may take, and one step of it that moves little.
const (
	Patience = 10 * time.Minute
	Brief    = 20 * time.Second
)

// A Shell is a [Sandbox] on any machine with a POSIX shell. Its scripts are constant, and
// names reach them only as arguments and in files.
type Shell struct {
	Machine
	Address
}

var (
	//go:embed look.sh
	lookScript string
	//go:embed apply.sh
	applyScript string
)

// run does not take a script's word before its last line, since a stream may be cut off.
func (s Shell) run(ctx context.Context, script string, args ...string) (string, error) {
	out, code, err := s.Run(ctx, append([]string{"/bin/sh", "-c", script, "knack", s.Home, "./" + s.Dir}, args...)...)
	printed := string(out)
	if err != nil || code == 0 && strings.Contains("\n"+printed, "\n@end\n") {
		return printed, err
	}
	said := slices.DeleteFunc(strings.Split(printed, "\n"), func(line string) bool { return line == "" || line[0] == '@' })
	return "", fmt.Errorf("a command in the sandbox ended with %d: %s", code, text.Line(text.Shorten(strings.Join(said[max(0, len(said)-3):], "; "), 400)))
}

// Look is part of [Sandbox].
func (s Shell) Look(ctx context.Context, check bool) (*Sight, error) {
	ctx, cancel := context.WithTimeout(ctx, map[bool]time.Duration{false: Brief, true: Patience / 2}[check])
	defer cancel()
	printed, err := s.run(ctx, lookScript, strconv.FormatBool(check), strconv.Itoa(maxManifest+1), strconv.Itoa(maxOwnSkills), strconv.Itoa(maxOwnDocument+1), strconv.Itoa(maxWorkspaceSize))
	if err != nil {
		return nil, err
	}
	sight := &Sight{Folders: map[string]string{}, Workspace: Workspace{}}
	hashes, marks := map[string]string{}, map[string]string{}
	for line := range strings.SplitSeq(printed, "\n") {
		switch tag, rest, _ := strings.Cut(line, " "); tag {
		case "@manifest":
			sight.Manifest = decode(rest)
		case "@next":
			sight.Next = decode(rest)
		case "@own":
			id, doc, _ := strings.Cut(rest, "/")
			sight.Workspace[id] = decode(doc)
		case "@has":
			sight.Folders[rest] = ""
		case "@executable", "@odd":
			marks[rest] = tag
		default: // sha256sum's, with a backslash first if it has escaped the name
			if tag = strings.TrimPrefix(tag, `\`); len(tag) == 2*sha256.Size && rest != "" {
				hashes[rest[1:]] = tag
			}
		}
	}
	sight.identify(hashes, marks)
	return sight, nil
}

func decode(words string) []byte {
	data, _ := base64.StdEncoding.DecodeString(strings.ReplaceAll(words, " ", "")) // what is damaged is not understood
	return data
}

func (s *Sight) identify(hashes, marks map[string]string) {
	sums := map[string][]tree.Sum{}
	for file, hash := range hashes {
		folder, rest := split(file)
		sums[folder] = append(sums[folder], tree.Sum{Path: rest, Hex: hash, Executable: marks[file] == "@executable"})
	}
	for file, mark := range marks {
		if folder, _ := split(file); mark == "@odd" {
			delete(sums, folder)
		}
	}
	for folder := range s.Folders {
		if sums[folder] != nil {
			s.Folders[folder] = tree.RevisionOf(sums[folder]).String()
		}
	}
}

// Apply is part of [Sandbox]. It is one upload and one command.
func (s Shell) Apply(ctx context.Context, c *Change) error {
	list := func(name string, paths []string) tree.File {
		var lines []byte
		for _, p := range paths {
			lines = append(lines, p+"\n"...)
		}
		return tree.Plain(name, lines, false)
	}
	parcel, err := Pack(c.Place, tree.Plain("next.json", c.Manifest, false),
		list("remove", c.Remove), list("aside", c.SetAside), list("place", slices.Sorted(maps.Keys(c.Place))))
	name := stamp()
	ctx, cancel := context.WithTimeout(ctx, 2*Brief+time.Duration(len(c.Place)/10+len(parcel)>>18)*time.Second)
	defer cancel()
	if err == nil {
		err = s.Upload(ctx, path.Join(s.Home, s.Dir, stage+"-"+name+".tgz"), parcel)
	}
	if err == nil {
		_, err = s.run(ctx, applyScript, name, fmt.Sprintf("%x", sha256.Sum256(c.Seen)), strconv.Itoa(maxManifest+1))
	}
	return err
}
