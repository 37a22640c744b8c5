package config

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
)

const (
	// FileName is the name of the settings file in knack's home.
	FileName = "config.yaml"

	// formatVersion is the only version of the file's format. A file need not state it.
	formatVersion = "1"
	maxFileSize   = 1 << 20
)

// Load returns the defaults, overridden by the settings file in a home. An unknown key is a warning,
// and an invalid value is an error.
func Load(home, userHome string) (c *Config, warnings []string, err error) {
	c = Default(home, userHome)
	if home == "" {
		return c, nil, nil
	}

	file := filepath.Join(home, FileName)
	_, doc, err := readFile(file)
	if err != nil {
		return nil, nil, err
	}

	d := newDecoder(c, file)
	if err := d.decodeMapping("", doc); err != nil {
		return nil, nil, err
	}
	return c, d.warnings, nil
}

// readFile returns a settings file's bytes and its parsed YAML. A missing file counts as empty.
func readFile(file string) ([]byte, yamldoc.Value, error) {
	data, err := disk.ReadFile(file, maxFileSize)
	if err != nil && !disk.IsAbsent(err) {
		return nil, yamldoc.Value{}, fmt.Errorf("cannot read %s: %w", file, disk.Cause(err))
	}

	doc, parseErr := yamldoc.ParseIndented(cleanText(data))
	if err := checkEncoding(data, doc, parseErr); err != nil {
		return nil, yamldoc.Value{}, fmt.Errorf("%s: %w", file, err)
	}
	if parseErr != nil {
		return nil, yamldoc.Value{}, malformed(file, parseErr)
	}
	if !doc.IsMap() && !doc.IsNull() {
		return nil, yamldoc.Value{}, malformed(file, errors.New(`it should hold "key: value" lines`))
	}

	version := doc.Get("version")
	if !version.IsNull() && version.Text() != formatVersion {
		return nil, yamldoc.Value{}, fmt.Errorf("%s has version %q, and this knack reads version %s; upgrade knack",
			file, version.Text(), formatVersion)
	}
	return data, doc, nil
}

func malformed(file string, cause error) error {
	return fmt.Errorf("%s: %w; correct the file, or delete it to use the defaults", file, cause)
}

// checkEncoding refuses a file with bytes that are not Unicode, if they are in a setting or may be
// why the file did not parse. Such bytes in a comment change no setting.
func checkEncoding(data []byte, doc yamldoc.Value, parseErr error) error {
	_, err := text.Decode(data)
	if err == nil || parseErr != nil {
		return err
	}

	settings, _ := doc.MarshalJSON() // whatever has parsed can be written
	if bytes.ContainsRune(settings, '\uFFFD') {
		return err
	}
	return nil
}

// cleanText decodes a settings file, and removes what editors and web pages add to it. A code fence,
// a DOS end-of-file mark or a no-break space would otherwise turn a setting into an unknown key.
func cleanText(data []byte) string {
	src, _ := text.Decode(data) // checkEncoding reports this error where it matters
	src, _ = text.Unfence(src)
	src = text.Unix(src)
	src = strings.TrimRight(src, "\x1a\x00")
	return strings.ReplaceAll(src, "\u00a0", " ")
}

// A decoder copies the settings of a parsed file into a Config.
type decoder struct {
	config   *Config
	file     string // for messages
	seen     map[string]bool
	warnings []string
}

func newDecoder(c *Config, file string) *decoder {
	return &decoder{config: c, file: file, seen: map[string]bool{}}
}

// decodeMapping decodes the whole file, with the prefix "", or one section, with "section.".
func (d *decoder) decodeMapping(prefix string, mapping yamldoc.Value) error {
	for _, field := range mapping.Fields() {
		line, _ := field.Key.Position()
		position := fmt.Sprintf("%s:%d", d.file, line)
		if err := d.decodeField(position, prefix+field.Key.Text(), field.Value); err != nil {
			return err
		}
	}
	return nil
}

// decodeField decodes a key, which may be a section, a setting or unknown. position is "file:line".
func (d *decoder) decodeField(position, key string, given yamldoc.Value) error {
	if yamldoc.SameKey(key, "version") {
		return nil // readFile has checked it
	}
	if isSection(key) {
		if !given.IsMap() && !given.IsNull() {
			return fmt.Errorf(`%s: %s should hold indented "key: value" lines`, position, key)
		}
		return d.decodeMapping(key+".", given)
	}

	setting, err := findSetting(key)
	if err != nil {
		d.warnings = append(d.warnings, fmt.Sprintf("%s: %v", position, err))
		return nil
	}
	if d.seen[setting.Key] {
		d.warnings = append(d.warnings, position+": "+setting.Key+" is given again, and this one counts")
	}
	d.seen[setting.Key] = true

	if given.IsNull() {
		return nil
	}
	if err := d.decodeSetting(setting, given); err != nil {
		return fmt.Errorf("%s: %w; correct it, or run: knack config unset %s", position, err, setting.Key)
	}
	return nil
}

func (d *decoder) decodeSetting(setting Setting, given yamldoc.Value) error {
	field := setting.field(d.config)
	items := []yamldoc.Value{given}
	if list, ok := field.(listValue); ok {
		list.clear()
		items = given.Items()
	}

	for _, item := range items {
		if !item.IsScalar() {
			return fmt.Errorf("%s takes a single value", setting.Key)
		}
		if err := field.Set(strings.TrimSpace(item.Text())); err != nil {
			return fmt.Errorf("%s is %q, but %w", setting.Key, text.Shorten(item.Text(), 60), err)
		}
	}
	return nil
}
