package trial

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// A record is a case in any spelling that authors use.
type record struct {
	ID                      json.RawMessage
	Name                    string
	Prompt, Question, Query string
	Files                   oneOrMore[string]

	Checks           oneOrMore[checkSpec]
	Expectations     oneOrMore[checkSpec]
	Assertions       oneOrMore[checkSpec]
	ExpectedBehavior oneOrMore[checkSpec] `json:"expected_behavior"`
	MustNot          oneOrMore[string]    `json:"must_not"`
	ExpectedOutput   string               `json:"expected_output"`
	GroundTruth      string               `json:"ground_truth"`

	ShouldTrigger *bool           `json:"should_trigger"`
	ExpectedSkill json.RawMessage `json:"expected_skill"`

	Runs           int
	MaxTurns       int `json:"max_turns"`
	TimeoutSeconds int `json:"timeout_seconds"`

	// Expects marks the deployment scenarios of NVIDIA's own harness.
	Expects json.RawMessage
	// Setup has commands that prepare the working folder, and Scenarios marks settings, both for other harnesses.
	Setup, Scenarios json.RawMessage
}

// oneOrMore is a list, whose brackets may be left out around a single item.
type oneOrMore[T any] []T

func (list *oneOrMore[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '[' && string(data) != "null" {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]T)(list))
}

// readJSON reads values, one after another: cases, lists of them, or objects with a list in evals or cases.
func (r reader) readJSON(file string) error {
	src, err := r.readText(file)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", file, err)
	}

	var raws []json.RawMessage
	decoder := json.NewDecoder(strings.NewReader(src))
	for {
		var values oneOrMore[json.RawMessage]
		err := decoder.Decode(&values)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return fmt.Errorf("%s:%d: it is not valid JSON: %w", file, lineOfError(src), err)
		}
		raws = append(raws, casesIn(values)...)
	}

	r.skill = r.nameIn(raws)
	for i, raw := range raws {
		if err := r.add(r.readRecord(raw, path.Dir(file), i+1)); err != nil {
			return fmt.Errorf("%s, case %d: %w", file, i+1, err)
		}
	}
	return nil
}

// nameIn returns what a file's cases call the skill. If they only ever expect one skill, that is this one, under
// the name that it had before it was renamed or installed under another.
func (r reader) nameIn(cases []json.RawMessage) string {
	var names []string
	for _, raw := range cases {
		var rec record
		_ = json.Unmarshal(raw, &rec) // reading the case names any fault
		if rec.ShouldTrigger == nil || *rec.ShouldTrigger {
			expected, _ := rec.expectedSkills()
			names = append(names, expected...)
		}
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) == 1 {
		return names[0]
	}
	return r.skill
}

// lineOfError returns the line at which a text stops being JSON.
func lineOfError(src string) int {
	decoder := json.NewDecoder(strings.NewReader(src))
	for {
		if _, err := decoder.Token(); err != nil {
			return 1 + strings.Count(src[:decoder.InputOffset()], "\n")
		}
	}
}

// casesIn replaces each value that lists cases with those cases.
func casesIn(values []json.RawMessage) []json.RawMessage {
	var cases []json.RawMessage
	for _, value := range values {
		var list struct{ Evals, Cases []json.RawMessage }
		err := json.Unmarshal(value, &list)
		if err != nil || list.Evals == nil && list.Cases == nil {
			cases = append(cases, value) // reading it as a case names any fault
			continue
		}
		cases = slices.Concat(cases, list.Evals, list.Cases)
	}
	return cases
}

func (r reader) readRecord(raw json.RawMessage, folder string, number int) (*Case, error) {
	var rec record
	if err := decode(raw, &rec); err != nil {
		return nil, err
	}
	if rec.Expects != nil {
		return nil, errors.New(`it is a deployment scenario with "expects", which needs its own harness`)
	}
	if rec.Scenarios != nil {
		return nil, errors.New(`it has "scenarios", and so is the settings of another harness`)
	}

	c := &Case{
		ID:       cmp.Or(idOf(rec.ID), rec.Name, strconv.Itoa(number)),
		Prompt:   cmp.Or(rec.Prompt, rec.Question, rec.Query),
		Repeats:  rec.Runs,
		MaxTurns: rec.MaxTurns,
		Timeout:  time.Duration(rec.TimeoutSeconds) * time.Second,
	}
	c.ID = text.Shorten(text.Fold(c.ID), 80)
	if rec.Setup != nil {
		return nil, &skipError{id: c.ID, reason: `it needs its "setup", and knack runs nothing in a case`}
	}
	for _, name := range rec.Files {
		if err := r.addFiles(c, name, ".", folder); err != nil {
			return nil, err
		}
	}
	if err := rec.addGrading(c); err != nil {
		return nil, err
	}

	c.ShouldTrigger = rec.shouldTrigger(r.skill)
	if c.ShouldTrigger == nil && !c.IsTask() {
		c.ShouldTrigger = new(true) // a bare prompt is one that the skill should serve
	}
	return c, nil
}

// decode is json.Unmarshal, with an error for people.
func decode[T any](raw []byte, into *T) error {
	err := json.Unmarshal(raw, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a JSON %s", strings.ToLower(cmp.Or(wrong.Field, "it")), wrong.Value)
	}
	return err
}

// idOf reads an ID that is a string or a number.
func idOf(raw json.RawMessage) string {
	var id string
	if err := json.Unmarshal(raw, &id); err != nil {
		return string(raw)
	}
	return id
}

func (rec record) addGrading(c *Case) error {
	for _, spec := range rec.Checks {
		if spec.Type == "" {
			return errors.New(`a check needs a "type"; prose belongs in "expectations"`)
		}
	}
	for _, spec := range slices.Concat(rec.Checks, rec.Expectations, rec.Assertions, rec.ExpectedBehavior) {
		if err := spec.addTo(c); err != nil {
			return err
		}
	}
	for _, forbidden := range rec.MustNot {
		prose := "The agent does not do this: " + forbidden
		c.Expectations = append(c.Expectations, Expectation{Text: prose, Weight: 1})
	}

	c.Reference = strings.TrimSpace(cmp.Or(rec.ExpectedOutput, rec.GroundTruth))
	if c.Reference != "" && !c.IsTask() {
		c.Expectations = []Expectation{{Text: c.Reference, Weight: 1}}
		c.Reference = ""
	}
	return nil
}

// shouldTrigger reads should_trigger, or else expected_skill, which says no if it is null or names another skill.
func (rec record) shouldTrigger(name string) *bool {
	expected, isGiven := rec.expectedSkills()
	if rec.ShouldTrigger != nil || !isGiven {
		return rec.ShouldTrigger
	}
	return new(slices.Contains(expected, name))
}

func (rec record) expectedSkills() (names []string, isGiven bool) {
	var spellings oneOrMore[string]
	if err := json.Unmarshal(rec.ExpectedSkill, &spellings); err != nil {
		return nil, false
	}
	for _, spelling := range spellings {
		if name := skill.Slug(spelling); name != "" && name != "none" {
			names = append(names, name)
		}
	}
	return names, true
}
