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

const (
	// SyncTimeout is how long one sync may take.
	SyncTimeout = 10 * time.Minute
	// StepTimeout is how long one step may take if it moves little data.
	StepTimeout = 20 * time.Second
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
	//go:embed inspect.sh
	inspectScript string
	//go:embed apply.sh
	applyScript string
)

// run runs a script, and returns what it printed. The script has succeeded only if it printed
// its last line, since a stream may be cut off.
func (s Shell) run(ctx context.Context, script string, args ...string) (string, error) {
	argv := []string{"/bin/sh", "-c", commonScript + script, "knack", s.Home, "./" + s.Dir}
	out, code, err := s.Run(ctx, append(argv, args...)...)
	if err != nil {
		return "", err
	}

	printed := string(out)
	if code != 0 || !strings.Contains("\n"+printed, "\n@end\n") {
		return "", fmt.Errorf("a command in the sandbox ended with %d: %s", code, lastMessages(printed))
	}
	return printed, nil
}

// lastMessages returns, on one line, the end of a script's output without its data lines.
func lastMessages(printed string) string {
	const maxLines, maxLength = 3, 400
	messages := slices.DeleteFunc(strings.Split(printed, "\n"), func(line string) bool {
		return line == "" || line[0] == '@'
	})
	last := messages[max(0, len(messages)-maxLines):]
	return text.Line(text.Shorten(strings.Join(last, "; "), maxLength))
}

// Inspect is part of [Sandbox].
func (s Shell) Inspect(ctx context.Context, check bool) (*Snapshot, error) {
	timeout := StepTimeout
	if check {
		timeout = SyncTimeout / 2
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	printed, err := s.run(ctx, inspectScript, strconv.FormatBool(check), strconv.Itoa(maxManifest+1),
		strconv.Itoa(maxOwnSkills), strconv.Itoa(maxOwnDocument+1), strconv.Itoa(maxWorkspaceSize))
	if err != nil {
		return nil, err
	}
	return parseSnapshot(printed), nil
}

// parseSnapshot reads what the scripts print.
func parseSnapshot(printed string) *Snapshot {
	snapshot := &Snapshot{Folders: map[string]SkillFolder{}, Workspace: Workspace{}}
	hashes := map[string]string{}
	executable := map[string]bool{}
	for line := range strings.SplitSeq(printed, "\n") {
		tag, rest, _ := strings.Cut(line, " ")
		switch tag {
		case "@manifest":
			snapshot.Manifest = decodeBase64(rest)
		case "@next":
			snapshot.Next = decodeBase64(rest)
		case "@own":
			id, doc, _ := strings.Cut(rest, "/")
			snapshot.Workspace[id] = decodeBase64(doc)
		case "@has":
			snapshot.Folders[rest] = SkillFolder{}
		case "@list":
			folder, header := splitSkillPath(rest)
			snapshot.Folders[folder] = SkillFolder{Listed: listedRevision(header)}
		case "@kept":
			snapshot.Kept = append(snapshot.Kept, rest)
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
		folder, rest := splitSkillPath(file)
		held, there := snapshot.Folders[folder]
		if there {
			held.Files = append(held.Files, tree.Sum{Path: rest, Hex: hash, Executable: executable[file]})
			snapshot.Folders[folder] = held
		}
	}
	return snapshot
}

func decodeBase64(words string) []byte {
	// Damaged data is cut short, and then fails to parse.
	data, _ := base64.StdEncoding.DecodeString(strings.ReplaceAll(words, " ", ""))
	return data
}

// Apply is part of [Sandbox]. It is one upload and one command.
func (s Shell) Apply(ctx context.Context, c *Change) (kept []string, err error) {
	archive, err := Pack(c.Place, instructions(c)...)
	if err != nil {
		return nil, err
	}

	// Allow a second more for every ten skills, and for every 256 KiB.
	seconds := (len(c.Place)+len(c.Remove))/10 + len(archive)>>18
	ctx, cancel := context.WithTimeout(ctx, 2*StepTimeout+time.Duration(seconds)*time.Second)
	defer cancel()

	name := newChangeName()
	err = s.Upload(ctx, path.Join(s.Home, s.Dir, stagePrefix+"-"+name+".tgz"), archive)
	if err != nil {
		return nil, err
	}

	seen := fmt.Sprintf("%x", sha256.Sum256(c.Seen))
	printed, err := s.run(ctx, applyScript, name, seen, strconv.Itoa(maxManifest+1))
	if err != nil {
		return nil, err
	}
	return parseSnapshot(printed).Kept, nil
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
