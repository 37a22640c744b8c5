package policy

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

const (
	version  = "1"
	maxBytes = 1 << 20
)

// A DamagedError is a policy that cannot be understood. What it would govern is refused until it is mended.
type DamagedError struct {
	File   string
	Line   int
	Reason string
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("cannot use the policy %s:%d: %s; no skill is added or changed under it until it is mended",
		text.Line(e.File), e.Line, text.Line(e.Reason))
}

// FaultKind implements [fault.Error].
func (e *DamagedError) FaultKind() fault.Kind { return fault.Invalid }

// Read returns the policy in a folder, or nil if it has none. Its error is a [*DamagedError].
func Read(dir, userHome string) (*Policy, error) {
	file := filepath.Join(dir, FileName)
	data, err := disk.ReadFile(file, maxBytes)
	if err == nil {
		return Parse(data, file, userHome)
	}
	if !disk.IsAbsent(err) || disk.Exists(file) { // a link to nothing was meant to be a policy
		return nil, &DamagedError{File: file, Line: 1, Reason: disk.Cause(err).Error()}
	}

	if misnamed := filepath.Join(dir, "knack.yml"); disk.Exists(misnamed) {
		return nil, &DamagedError{File: misnamed, Line: 1, Reason: "it must be named " + FileName}
	}
	return nil, nil
}

// Parse reads the content of a policy. It refuses whatever it does not know, since a misspelt rule would
// otherwise allow what it was meant to forbid.
func Parse(data []byte, file, userHome string) (*Policy, error) {
	r := reader{policy: &Policy{File: file}, userHome: userHome}
	root, err := r.document(data)
	if err != nil {
		return nil, err
	}
	if root == nil {
		return r.policy, nil
	}

	// A later version may have keys that this one does not know, so its number is the better complaint.
	for i := 0; root.Kind == yaml.MappingNode && i < len(root.Content); i += 2 {
		if value := root.Content[i+1]; root.Content[i].Value == "version" && value.Value != version {
			return nil, r.damaged(value, "this knack reads only version %s; upgrade knack", version)
		}
	}

	ignore := func(*yaml.Node) error { return nil }
	err = r.fields(root, "the file", map[string]func(*yaml.Node) error{
		"version": ignore,
		"sources": r.sources,
		"scan":    r.scan,
		"signers": r.signers,
		"taps":    r.taps,
		"publish": ignore, // which 'knack publish' reads
	})
	if err != nil {
		return nil, err
	}
	return r.policy, nil
}

// A reader fills in one policy.
type reader struct {
	policy   *Policy
	userHome string
}

func (r reader) damaged(at *yaml.Node, format string, args ...any) error {
	return &DamagedError{File: r.policy.File, Line: max(at.Line, 1), Reason: fmt.Sprintf(format, args...)}
}

// document returns the file's one document, or nil if the file has only comments.
func (r reader) document(data []byte) (*yaml.Node, error) {
	start := &yaml.Node{}
	src, err := text.Decode(data)
	if err != nil {
		return nil, r.damaged(start, "%v", err)
	}

	// This parse finds the line of a mistake, and refuses aliases that multiply the document.
	_, err = yamldoc.Parse(src)
	if syntax, ok := errors.AsType[*yamldoc.SyntaxError](err); ok {
		reason := syntax.Reason
		if strings.Contains(src, "*") || strings.Contains(src, "@") {
			reason += " (a pattern that starts with * or @ needs quotes)"
		}
		return nil, r.damaged(&yaml.Node{Line: syntax.Line}, "%s", reason)
	}
	if err != nil {
		return nil, r.damaged(start, "%v", err)
	}

	var root *yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(src))
	for {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, r.damaged(start, "%v", err)
		case len(doc.Content) == 0 || isNull(doc.Content[0]):
		case root != nil:
			return nil, r.damaged(&doc, "a second document starts here; remove the ---")
		default:
			root = doc.Content[0]
		}
	}
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

func resolved(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

// pairs visits each key of a mapping. A key that is left without a value is an empty mapping.
func (r reader) pairs(node *yaml.Node, what string, visit func(key, value *yaml.Node) error) error {
	if isNull(node) {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		return r.damaged(node, "%s must have the form KEY: VALUE", what)
	}

	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		if seen[key.Value] {
			return r.damaged(key, "%s has %.80q twice", what, key.Value)
		}
		seen[key.Value] = true

		// A list starts on the line after its key, which is where a person looks for the rule.
		value := *resolved(pair[1])
		value.Line = key.Line
		if err := visit(key, &value); err != nil {
			return err
		}
	}
	return nil
}

// fields gives each value of a mapping to the reader of its key.
func (r reader) fields(node *yaml.Node, what string, known map[string]func(*yaml.Node) error) error {
	return r.pairs(node, what, func(key, value *yaml.Node) error {
		if read := known[key.Value]; read != nil {
			return read(value)
		}
		keys := text.List(slices.Sorted(maps.Keys(known)), "and")
		return r.damaged(key, "%s has the unknown key %.80q (it takes %s)", what, key.Value, keys)
	})
}

// items returns the items of a list. One value stands for a list of one.
func (r reader) items(node *yaml.Node, what string) ([]*yaml.Node, error) {
	if isNull(node) {
		return nil, r.damaged(node, "%s has no value; give a list, or remove the key", what)
	}
	if node.Kind != yaml.SequenceNode {
		return []*yaml.Node{node}, nil
	}

	items := make([]*yaml.Node, len(node.Content))
	for i, item := range node.Content {
		items[i] = resolved(item)
	}
	return items, nil
}

func (r reader) word(node *yaml.Node, what string) (string, error) {
	isTagged := !strings.HasPrefix(node.Tag, "!!")
	if node.Kind != yaml.ScalarNode || isNull(node) || isTagged || node.Value == "" {
		return "", r.damaged(node, "%s takes plain text here", what)
	}
	return node.Value, nil
}

// patterns returns an empty list, and not nil, for [].
func (r reader) patterns(node *yaml.Node, what string) ([]Pattern, error) {
	items, err := r.items(node, what)
	if err != nil {
		return nil, err
	}

	patterns := []Pattern{}
	for _, item := range items {
		written, err := r.word(item, what)
		if err != nil {
			return nil, err
		}
		pattern, err := ParsePattern(written, filepath.Dir(r.policy.File), r.userHome)
		if err != nil {
			return nil, r.damaged(item, "%.200q in %s is no pattern: %v", written, what, err)
		}
		pattern.Line = item.Line
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

func (r reader) sources(node *yaml.Node) error {
	return r.fields(node, "sources", map[string]func(*yaml.Node) error{
		"allow": func(value *yaml.Node) (err error) {
			r.policy.allowLine = value.Line
			r.policy.Allow, err = r.patterns(value, RuleAllow)
			return err
		},
		"deny": func(value *yaml.Node) (err error) {
			r.policy.Deny, err = r.patterns(value, RuleDeny)
			return err
		},
	})
}

// scan takes a bare verdict for the one that fails.
func (r reader) scan(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode && !isNull(node) {
		return r.failOn(node)
	}
	return r.fields(node, "scan", map[string]func(*yaml.Node) error{"fail_on": r.failOn})
}

func (r reader) failOn(node *yaml.Node) error {
	verdict := scan.Verdict(node.Value)
	if !slices.Contains([]scan.Verdict{scan.Caution, scan.Incomplete, scan.Danger}, verdict) {
		return r.damaged(node, "%s must be caution, incomplete or danger", RuleScan)
	}
	r.policy.FailOn = verdict
	r.policy.failOnLine = node.Line
	return nil
}

func (r reader) signers(node *yaml.Node) error {
	items, err := r.items(node, RuleSigners)
	if err != nil {
		return err
	}

	for _, item := range items {
		entry := Signers{Line: item.Line}
		readPEMs := func(value *yaml.Node) (err error) {
			entry.PEMs, err = r.paths(value)
			return err
		}
		readSources := func(value *yaml.Node) (err error) {
			entry.Sources, err = r.patterns(value, "a signer's sources")
			return err
		}

		if item.Kind == yaml.MappingNode {
			err = r.fields(item, "a signer", map[string]func(*yaml.Node) error{"pem": readPEMs, "sources": readSources})
		} else {
			err = readPEMs(item)
		}
		if err != nil {
			return err
		}
		if len(entry.PEMs) == 0 {
			return r.damaged(item, "a signer needs pem, which is the file of a public key or a root certificate")
		}
		r.policy.Signers = append(r.policy.Signers, entry)
	}
	return nil
}

// paths returns the full paths of a signer's files.
func (r reader) paths(node *yaml.Node) ([]string, error) {
	items, err := r.items(node, "a signer's pem")
	if err != nil {
		return nil, err
	}

	var paths []string
	for _, item := range items {
		path, err := r.word(item, "a signer's pem")
		if err != nil {
			return nil, err
		}
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			path = filepath.Join(r.userHome, rest)
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(r.policy.File), filepath.FromSlash(path))
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// unnamedTaps names each tap of a list after its owner and repository, since many repositories are called "skills".
func (r reader) unnamedTaps(list *yaml.Node) error {
	for _, item := range list.Content {
		if resolved(item).Kind == yaml.MappingNode {
			return r.damaged(item, "taps must be a list of sources, or have the form NAME: SOURCE")
		}
		source, err := r.word(resolved(item), "a tap")
		if err != nil {
			return err
		}

		// A query or a user may hold a password, which must not get into the name.
		location, _, _ := strings.Cut(strings.TrimRight(source, "/"), "?")
		location = location[strings.LastIndexByte(location, '@')+1:]
		segments := strings.Split(strings.TrimSuffix(location, ".git"), "/")
		name := skill.Slug(strings.Join(segments[max(0, len(segments)-2):], "-"))
		isTaken := slices.ContainsFunc(r.policy.Taps, func(tap Tap) bool { return tap.Name == name })
		if name == "" || name == "bundled" || isTaken {
			return r.damaged(item, "this tap needs a name of its own; write the taps as NAME: SOURCE")
		}
		r.policy.Taps = append(r.policy.Taps, Tap{Name: name, Source: source})
	}
	return nil
}

func (r reader) taps(node *yaml.Node) error {
	if node.Kind == yaml.SequenceNode {
		return r.unnamedTaps(node)
	}
	return r.pairs(node, "taps", func(key, value *yaml.Node) error {
		if key.Value == "" || skill.Slug(key.Value) != key.Value {
			return r.damaged(key, "a tap's name has only a-z, 0-9 and hyphens, unlike %.80q", key.Value)
		}
		if key.Value == "bundled" {
			return r.damaged(key, "bundled is the name of knack's own registry; give the tap another")
		}
		source, err := r.word(value, "a tap")
		if err != nil {
			return err
		}
		r.policy.Taps = append(r.policy.Taps, Tap{Name: key.Value, Source: source})
		return nil
	})
}
