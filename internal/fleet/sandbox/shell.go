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

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/text"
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
	SyncTimeout = 10 * time.Minute
	Brief       = 20 * time.Second
)

// A Shell is a [Sandbox] on any machine with a POSIX shell. Its scripts are constant, and
// names reach them only as arguments and in files.
type Shell struct {
	Machine
	Address
}

var (
	//go:embed common.sh
	commonScript string
	//go:embed look.sh
	lookScript string
	//go:embed apply.sh
	applyScript string
)

// run does not take a script's word before its last line, since a stream may be cut off.
func (s Shell) run(ctx context.Context, script string, args ...string) (string, error) {
	out, code, err := s.Run(ctx, append([]string{"/bin/sh", "-c", commonScript + script, "knack", s.Home, "./" + s.Dir}, args...)...)
	printed := string(out)
	if err != nil || code == 0 && strings.Contains("\n"+printed, "\n@end\n") {
		return printed, err
	}
	said := slices.DeleteFunc(strings.Split(printed, "\n"), func(line string) bool { return line == "" || line[0] == '@' })
	return "", fmt.Errorf("a command in the sandbox ended with %d: %s", code, text.Line(text.Shorten(strings.Join(said[max(0, len(said)-3):], "; "), 400)))
}

// Look is part of [Sandbox].
func (s Shell) Look(ctx context.Context, check bool) (*Sight, error) {
	patience := Brief
	if check {
		patience = SyncTimeout / 2
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	printed, err := s.run(ctx, lookScript, strconv.FormatBool(check), strconv.Itoa(maxManifest+1),
		strconv.Itoa(maxOwnSkills), strconv.Itoa(maxOwnDocument+1), strconv.Itoa(maxWorkspaceSize))
	if err != nil {
		return nil, err
	}
	return parseSight(printed), nil
}

// parseSight reads what the scripts print.
func parseSight(printed string) *Sight {
	sight := &Sight{Folders: map[string]Held{}, Workspace: Workspace{}}
	hashes := map[string]string{}
	executable := map[string]bool{}
	for line := range strings.SplitSeq(printed, "\n") {
		tag, rest, _ := strings.Cut(line, " ")
		switch tag {
		case "@manifest":
			sight.Manifest = decode(rest)
		case "@next":
			sight.Next = decode(rest)
		case "@own":
			id, doc, _ := strings.Cut(rest, "/")
			sight.Workspace[id] = decode(doc)
		case "@has":
			sight.Folders[rest] = Held{}
		case "@list":
			folder, header := split(rest)
			sight.Folders[folder] = Held{Listed: listedRevision(header)}
		case "@kept":
			sight.Kept = append(sight.Kept, rest)
		case "@executable":
			executable[rest] = true
		default: // sha256sum's, with a backslash first if it has escaped the name
			hash := strings.TrimPrefix(tag, `\`)
			if len(hash) == 2*sha256.Size && rest != "" {
				hashes[rest[1:]] = hash
			}
		}
	}

	for file, hash := range hashes {
		folder, rest := split(file)
		held, there := sight.Folders[folder]
		if there {
			held.Files = append(held.Files, tree.Sum{Path: rest, Hex: hash, Executable: executable[file]})
			sight.Folders[folder] = held
		}
	}
	return sight
}

func decode(words string) []byte {
	data, _ := base64.StdEncoding.DecodeString(strings.ReplaceAll(words, " ", "")) // what is damaged is not understood
	return data
}

// Apply is part of [Sandbox]. It is one upload and one command.
func (s Shell) Apply(ctx context.Context, c *Change) (kept []string, err error) {
	parcel, err := Pack(c.Place, instructions(c)...)
	if err != nil {
		return nil, err
	}

	seconds := (len(c.Place)+len(c.Remove))/10 + len(parcel)>>18
	ctx, cancel := context.WithTimeout(ctx, 2*Brief+time.Duration(seconds)*time.Second)
	defer cancel()

	name := stamp()
	err = s.Upload(ctx, path.Join(s.Home, s.Dir, stage+"-"+name+".tgz"), parcel)
	if err != nil {
		return nil, err
	}

	seen := fmt.Sprintf("%x", sha256.Sum256(c.Seen))
	printed, err := s.run(ctx, applyScript, name, seen, strconv.Itoa(maxManifest+1))
	if err != nil {
		return nil, err
	}
	return parseSight(printed).Kept, nil
}

// instructions returns the files that apply.sh expects beside the skills.
func instructions(c *Change) []tree.File {
	lines := func(name string, paths []string) tree.File {
		var content []byte
		for _, p := range paths {
			content = append(content, p+"\n"...)
		}
		return tree.Plain(name, content, false)
	}

	files := []tree.File{
		tree.Plain("next.json", c.Manifest, false),
		lines("relist", slices.Sorted(maps.Keys(c.Lists))),
		lines("remove", c.Remove),
		lines("aside", c.SetAside),
		lines("place", slices.Sorted(maps.Keys(c.Place))),
	}
	for p, list := range c.Lists {
		files = append(files, tree.Plain("held/"+p, list, false))
	}
	for p, t := range c.Place {
		files = append(files, tree.Plain("new/"+p, encodeList(sumsOf(t)), false))
	}
	return files
}
