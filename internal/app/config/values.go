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

// A value reads and writes one field of a Config as text, as a flag.Value does. An error from Set
// reads on from the setting's key, as in "must be true or false".
type value interface {
	String() string
	Set(s string) error
}

// A listValue is a value whose Set appends.
type listValue interface {
	value
	clear()
}

type stringValue struct {
	target *string
}

func (v stringValue) String() string { return *v.target }

func (v stringValue) Set(s string) error {
	*v.target = s
	return nil
}

type boolValue struct {
	target *bool
}

func (v boolValue) String() string { return strconv.FormatBool(*v.target) }

func (v boolValue) Set(s string) error {
	on, ok := yamldoc.ParseBool(s)
	if !ok {
		return errors.New("must be true or false")
	}
	*v.target = on
	return nil
}

// An intValue is a whole number, which may be written with underscores.
type intValue struct {
	target  *int
	minimum int
	maximum int // 0 for none
}

func (v intValue) String() string { return strconv.Itoa(*v.target) }

func (v intValue) Set(s string) error {
	n, err := strconv.Atoi(strings.ReplaceAll(s, "_", ""))
	if err != nil || n < v.minimum {
		return fmt.Errorf("must be a whole number from %d up, in plain digits", v.minimum)
	}
	if v.maximum != 0 && n > v.maximum {
		return fmt.Errorf("must be at most %d", v.maximum)
	}
	*v.target = n
	return nil
}

// An optionalIntValue is a whole number for which 0 differs from not being set.
type optionalIntValue struct {
	target **int
}

func (v optionalIntValue) String() string {
	if *v.target == nil {
		return ""
	}
	return strconv.Itoa(**v.target)
}

func (v optionalIntValue) Set(s string) error {
	var n int
	if err := (intValue{target: &n}).Set(s); err != nil {
		return err
	}
	*v.target = &n
	return nil
}

// A sizeValue is a number of bytes, written with an optional unit.
type sizeValue struct {
	target *int64
}

// unitExponents gives each unit as a power of two. KB means the same as KiB.
var unitExponents = map[string]int{
	"": 0, "b": 0, "bytes": 0,
	"k": 10, "kb": 10, "kib": 10,
	"m": 20, "mb": 20, "mib": 20,
	"g": 30, "gb": 30, "gib": 30,
}

func (v sizeValue) String() string { return text.Size(*v.target) }

func (v sizeValue) Set(s string) error {
	const largest = 1 << 50
	invalid := errors.New("must be a size such as 65536, 64 KiB or 2 MiB")

	s = strings.ToLower(s)
	number := strings.TrimRight(s, "kmgibytes ") // the letters of the units
	unit := strings.TrimSpace(s[len(number):])

	exponent, known := unitExponents[unit]
	n, err := strconv.ParseFloat(number, 64)
	if err != nil || !known {
		return invalid
	}

	size := math.Ldexp(n, exponent)
	if math.IsNaN(size) || size < 1 || size > largest {
		return invalid
	}
	*v.target = int64(size)
	return nil
}

// A choiceValue is one of a few words, in any letter case.
type choiceValue struct {
	target  *string
	choices []string
}

func (v choiceValue) String() string { return *v.target }

func (v choiceValue) Set(s string) error {
	choice := strings.ToLower(s)
	if !slices.Contains(v.choices, choice) {
		return errors.New("must be " + text.List(v.choices, "or"))
	}
	*v.target = choice
	return nil
}

type urlValue struct {
	target *string
}

func (v urlValue) String() string { return *v.target }

func (v urlValue) Set(s string) error {
	if !strings.HasPrefix(s, "https://") && !strings.HasPrefix(s, "http://") {
		return errors.New("must be an http or https URL")
	}
	*v.target = s
	return nil
}

// A sandboxDirValue is a folder below a sandbox's home.
type sandboxDirValue struct {
	target *string
}

func (v sandboxDirValue) String() string { return *v.target }

func (v sandboxDirValue) Set(s string) error {
	dir := path.Clean(s)
	if err := sandbox.CheckDir(dir); err != nil {
		return err
	}
	*v.target = dir
	return nil
}

// An envNamesValue is a list of environment variables. One item may hold several names, separated by
// commas or spaces.
type envNamesValue struct {
	target *[]string
}

func (v envNamesValue) String() string { return strings.Join(*v.target, ", ") }

func (v envNamesValue) clear() { *v.target = []string{} }

func (v envNamesValue) Set(s string) error {
	if strings.ContainsAny(s, "=$*") {
		return errors.New("must be plain names, such as WEATHER_API_KEY")
	}
	names := strings.Fields(strings.ReplaceAll(s, ",", " "))
	*v.target = append(*v.target, names...)
	return nil
}

// A pathValue is a path on this machine. An empty path keeps the default.
type pathValue struct {
	target *string
	config *Config
}

func (v pathValue) String() string { return *v.target }

func (v pathValue) Set(s string) error {
	if s == "" {
		return nil
	}
	full, err := v.config.fullPath(s)
	if err != nil {
		return err
	}
	*v.target = full
	return nil
}

// A pathListValue is a list of paths on this machine. An empty item is skipped.
type pathListValue struct {
	target *[]string
	config *Config
}

func (v pathListValue) String() string { return strings.Join(*v.target, ", ") }

func (v pathListValue) clear() { *v.target = []string{} }

func (v pathListValue) Set(s string) error {
	if s == "" {
		return nil
	}
	full, err := v.config.fullPath(s)
	if err != nil {
		return err
	}
	*v.target = append(*v.target, full)
	return nil
}

// fullPath expands a path in a setting: "~" is the user's home, and a relative path starts at knack's.
func (c *Config) fullPath(name string) (string, error) {
	switch {
	case name == "~" || strings.HasPrefix(filepath.ToSlash(name), "~/"):
		if c.userHome == "" {
			return "", errors.New("the user's home is unknown, so it must be a full path")
		}
		return filepath.Join(c.userHome, name[1:]), nil
	case filepath.IsAbs(name):
		return filepath.Clean(name), nil
	default:
		return filepath.Join(c.home, name), nil
	}
}
