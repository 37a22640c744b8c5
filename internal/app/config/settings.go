package config

import (
	"errors"
	"fmt"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/text"
)

// A Setting is one key of the file.
type Setting struct {
	Key, Doc string
	field    func(*Config) value
}

// Settings lists every key, in the order that they are shown.
var Settings = []Setting{
	{"skills.enabled", "false gives agents no skills and no tools", func(c *Config) value { return (*boolean)(&c.Skills.Enabled) }},
	{"skills.dir", "the default agent's own folder", func(c *Config) value { return location{&c.Skills.Dir, c} }},
	{"skills.extra_dirs", "more folders to read", func(c *Config) value { return locations{&c.Skills.ExtraDirs, c} }},
	{"skills.db_path", "the database of history, reviews, taps and agents", func(c *Config) value { return location{&c.Skills.DBPath, c} }},
	{"skills.top_k", "the most skills in the index; 0 for no index", func(c *Config) value { return optional{&c.Skills.TopK} }},
	{"skills.index_budget", "the most characters in the index", func(c *Config) value { return count{&c.Skills.IndexBudget, 0} }},
	{"skills.scope", "whether agents read the commons", func(c *Config) value { return choice{&c.Skills.Scope, []string{Scoped, Shared, Layered}} }},
	{"skills.slash", "which skills have a command", func(c *Config) value { return choice{&c.Skills.Slash, []string{"all", "declared"}} }},
	{"skills.watch", "false makes a server stat every skill for each request", func(c *Config) value { return (*boolean)(&c.Skills.Watch) }},
	{"commons.path", "the folder that agents share", func(c *Config) value { return location{&c.Commons.Path, c} }},
	{"install.hub", "where @handle/name is looked up", func(c *Config) value { return (*address)(&c.Install.Hub) }},
	{"install.stall_seconds", "how long a source may say nothing", func(c *Config) value { return count{&c.Install.StallSeconds, 1} }},
	{"install.allow_private", "true lets agents name local paths and private addresses", func(c *Config) value { return (*boolean)(&c.Install.AllowPrivate) }},
	{"sandbox.dir", "the folder for skills below a sandbox's home", func(c *Config) value { return (*subfolder)(&c.Sandbox.Dir) }},
	{"scripts.timeout_seconds", "how long run_script lets a program run", func(c *Config) value { return count{&c.Scripts.TimeoutSeconds, 1} }},
	{"scripts.output_bytes", "how much of each of its streams is kept", func(c *Config) value { return (*size)(&c.Scripts.OutputBytes) }},
	{"scripts.allow_env", "the variables that a skill's script may get", func(c *Config) value { return variables{&c.Scripts.AllowEnv} }},
	{"model.url", "the OpenAI-compatible endpoint that chat and distill use", func(c *Config) value { return (*address)(&c.Model.URL) }},
	{"model.name", "the model there", func(c *Config) value { return (*word)(&c.Model.Name) }},
	{"model.max_steps", "the most requests to it in one turn", func(c *Config) value { return count{&c.Model.MaxSteps, 1} }},
	{"model.stall_seconds", "how long it may say nothing", func(c *Config) value { return count{&c.Model.StallSeconds, 1} }},
	{"learning.keep_days", "how long a recorded turn is kept", func(c *Config) value { return count{&c.Learning.KeepDays, 1} }},
	{"learning.keep_turns", "the most that are kept for one agent", func(c *Config) value { return count{&c.Learning.KeepTurns, 2} }},
	{"learning.distill_budget", "how many characters of them distill reads", func(c *Config) value { return count{&c.Learning.DistillBudget, 1} }},
	{"learning.distill", "true also runs distill on the curator's schedule", func(c *Config) value { return (*boolean)(&c.Learning.Distill) }},
	{"curator.enabled", "false stops its scheduled runs", func(c *Config) value { return (*boolean)(&c.Curator.Enabled) }},
	{"curator.interval_hours", "the least time between them", func(c *Config) value { return span{count{&c.Curator.IntervalHours, 0}} }},
	{"curator.min_idle_hours", "how long an agent must have been quiet", func(c *Config) value { return span{count{&c.Curator.MinIdleHours, 0}} }},
	{"curator.stale_after_days", "the idle days that make a skill stale", func(c *Config) value { return count{&c.Curator.StaleAfterDays, 1} }},
	{"curator.archive_after_days", "and those after which it is archived", func(c *Config) value { return count{&c.Curator.ArchiveAfterDays, 1} }},
	{"curator.consolidate", "true has the model merge narrow skills", func(c *Config) value { return (*boolean)(&c.Curator.Consolidate) }},
	{"limits.file_bytes", "one file that is read whole", func(c *Config) value { return (*size)(&c.Limits.FileBytes) }},
	{"limits.header_bytes", "a skill's header", func(c *Config) value { return (*size)(&c.Limits.HeaderBytes) }},
	{"limits.skill_bytes", "all files of one skill", func(c *Config) value { return (*size)(&c.Limits.SkillBytes) }},
	{"limits.files", "the number of files in one skill", func(c *Config) value { return count{&c.Limits.Files, 1} }},
}

// Text returns the setting's value in c, as it could be typed.
func (s Setting) Text(c *Config) string { return s.field(c).String() }

func (s Setting) set(c *Config, v yamldoc.Value) error {
	field := s.field(c)
	items := []yamldoc.Value{v}
	if many, ok := field.(list); ok {
		items = v.Items()
		many.empty()
	}
	for _, item := range items {
		if !item.IsScalar() {
			return fmt.Errorf("%s takes a single value", s.Key)
		}
		if err := field.Set(strings.TrimSpace(item.Text())); err != nil {
			return fmt.Errorf("%s is %q, but %w", s.Key, text.Shorten(item.Text(), 60), err)
		}
	}
	return nil
}

// find returns the setting for a key in any letter case.
func find(key string) (Setting, error) {
	var keys, sameLeaf []string
	for _, s := range Settings {
		if yamldoc.SameKey(s.Key, key) {
			return s, nil
		}
		section, leaf, _ := strings.Cut(s.Key, ".")
		if keys = append(keys, s.Key, section); yamldoc.SameKey(leaf, key[strings.LastIndex(key, ".")+1:]) {
			sameLeaf = append(sameLeaf, s.Key)
		}
	}
	if sameLeaf == nil {
		keys = slices.DeleteFunc(keys, func(k string) bool { return strings.Contains(k, ".") != strings.Contains(key, ".") })
		sameLeaf = text.Nearest(strings.ToLower(key), slices.Values(keys), 1)
	}
	return Setting{}, fmt.Errorf("unknown setting %q%s", text.Shorten(key, 60), text.Suggest(sameLeaf))
}

// Get returns one setting's value as text.
func (c *Config) Get(key string) (string, error) {
	s, err := find(key)
	if err != nil {
		return "", err
	}
	return s.Text(c), nil
}

// A value reads and writes one field as text.
type value interface {
	fmt.Stringer
	Set(string) error
}

// A list is a value that each Set adds to.
type list interface{ empty() }

type variables struct{ names *[]string }

func (v variables) String() string { return strings.Join(*v.names, ", ") }
func (v variables) empty()         { *v.names = []string{} }

func (v variables) Set(s string) error {
	*v.names = append(*v.names, strings.Fields(strings.ReplaceAll(s, ",", " "))...)
	if strings.ContainsAny(s, "=$*") {
		return errors.New("must be plain names, such as WEATHER_API_KEY")
	}
	return nil
}

type boolean bool

func (b *boolean) String() string { return strconv.FormatBool(bool(*b)) }

func (b *boolean) Set(s string) error {
	on, ok := yamldoc.ParseBool(s)
	if *b = boolean(on); !ok {
		return errors.New("must be true or false")
	}
	return nil
}

type count struct {
	n     *int
	least int
}

func (c count) String() string { return strconv.Itoa(*c.n) }

func (c count) Set(s string) (err error) {
	if *c.n, err = strconv.Atoi(strings.ReplaceAll(s, "_", "")); err != nil || *c.n < c.least {
		return fmt.Errorf("must be a whole number from %d up, in plain digits", c.least)
	}
	return nil
}

// A span is a count of hours that fits in a time.Duration.
type span struct{ count }

func (h span) Set(s string) error {
	if err := h.count.Set(s); err != nil || *h.n <= 1_000_000 {
		return err
	}
	return errors.New("must be at most 1000000")
}

type optional struct{ n **int }

func (o optional) String() string {
	if *o.n == nil {
		return ""
	}
	return strconv.Itoa(**o.n)
}

func (o optional) Set(s string) error {
	*o.n = new(int)
	return count{*o.n, 0}.Set(s)
}

type size int64

func (z *size) String() string { return text.Size(int64(*z)) }

func (z *size) Set(s string) error {
	digits := strings.TrimRight(strings.ToLower(s), "kmgibytes ")
	shift, known := map[string]int{
		"": 0, "b": 0, "bytes": 0, "k": 10, "kb": 10, "kib": 10, "m": 20, "mb": 20, "mib": 20, "g": 30, "gb": 30, "gib": 30,
	}[strings.TrimSpace(strings.ToLower(s)[len(digits):])]
	n, err := strconv.ParseFloat(digits, 64)
	if n = math.Ldexp(n, shift); err != nil || !known || !(1 <= n && n <= 1<<50) {
		return errors.New("must be a size such as 65536, 64 KiB or 2 MiB")
	}
	*z = size(n)
	return nil
}

type word string

func (w *word) String() string { return string(*w) }

func (w *word) Set(s string) error {
	*w = word(s)
	return nil
}

type subfolder string

func (f *subfolder) String() string { return string(*f) }

func (f *subfolder) Set(s string) error {
	*f = subfolder(path.Clean(s))
	return sandbox.CheckDir(string(*f))
}

type address string

func (a *address) String() string { return string(*a) }

func (a *address) Set(s string) error {
	if *a = address(s); !strings.HasPrefix(s, "https://") && !strings.HasPrefix(s, "http://") {
		return errors.New("must be an http or https URL")
	}
	return nil
}

type choice struct {
	chosen  *string
	choices []string
}

func (c choice) String() string { return *c.chosen }

func (c choice) Set(s string) error {
	if *c.chosen = strings.ToLower(s); !slices.Contains(c.choices, *c.chosen) {
		return errors.New("must be " + text.List(c.choices, "or"))
	}
	return nil
}

// A location is a path: "" keeps the default, "~" is the user's home, and a
// relative one starts at knack's.
type location struct {
	path   *string
	config *Config
}

func (l location) String() string { return *l.path }

func (l location) Set(s string) error {
	switch {
	case s == "":
	case s == "~" || strings.HasPrefix(filepath.ToSlash(s), "~/"):
		if l.config.userHome == "" {
			return errors.New("the user's home is unknown, so it must be a full path")
		}
		*l.path = filepath.Join(l.config.userHome, s[1:])
	case filepath.IsAbs(s):
		*l.path = filepath.Clean(s)
	default:
		*l.path = filepath.Join(l.config.home, s)
	}
	return nil
}

type locations struct {
	paths  *[]string
	config *Config
}

func (l locations) String() string { return strings.Join(*l.paths, ", ") }

func (l locations) empty() { *l.paths = []string{} }

func (l locations) Set(s string) error {
	var path string
	err := location{&path, l.config}.Set(s)
	if path != "" {
		*l.paths = append(*l.paths, path)
	}
	return err
}
