package runner

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"time"

	"github.com/knack/knack/skill"
)

// A recording is a transcript in the making.
type recording struct {
	Transcript
	job Job

	// finished says that the client has reported the end of its turn.
	finished bool
	// mayEnd says that the client may exit well without reporting that, as OpenCode does after a refused tool.
	mayEnd bool
	// problem is the error with which the client has ended its turn.
	problem string
	// lastRetry is why the client is waiting to ask its model again, or "" if it is not.
	lastRetry string
	turns     int

	pending map[string]pendingCall // by the client's ID for the call
}

// A pendingCall is a call of a tool whose result has not come yet.
type pendingCall struct {
	step  int
	loads []string // the skills that are loaded if the call succeeds
}

func newRecording(job Job) *recording {
	return &recording{
		Transcript: Transcript{Steps: []Step{}, Loaded: []string{}},
		job:        job,
		pending:    map[string]pendingCall{},
	}
}

// decode reads an event, and reports whether it is JSON. A field of an unexpected type is left empty, since
// events of different kinds use one name for different things.
func decode[T any](data []byte, event *T) bool {
	err := json.Unmarshal(data, event)
	_, isMistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || isMistyped
}

func (r *recording) say(message string) {
	r.lastRetry = ""
	if message != "" {
		r.Steps = append(r.Steps, Step{Text: message})
	}
}

// continueSaying adds a piece to the message that is arriving.
func (r *recording) continueSaying(piece string) {
	if last := len(r.Steps) - 1; last >= 0 && r.Steps[last].Tool == "" {
		r.Steps[last].Text += piece
		return
	}
	r.say(piece)
}

// call records a call of a tool, and which skills it asks for.
func (r *recording) call(id, tool string, input json.RawMessage, loads []string) {
	r.lastRetry = ""
	r.pending[id] = pendingCall{step: len(r.Steps), loads: loads}
	r.Steps = append(r.Steps, Step{Tool: tool, Input: input})
}

// result records how a call has ended.
func (r *recording) result(id string, succeeded bool) {
	call, ok := r.pending[id]
	if !ok {
		return
	}
	delete(r.pending, id)

	r.Steps[call.step].Failed = !succeeded
	if succeeded {
		r.load(call.loads)
	}
}

func (r *recording) load(names []string) {
	for _, name := range names {
		if !slices.Contains(r.Loaded, name) {
			r.Loaded = append(r.Loaded, name)
		}
	}
}

// named returns the job's skill that a client knows by a name, which is its folder's or the one in its header.
func (r *recording) named(name string) []string {
	for _, s := range r.job.Skills {
		if s.Name == name {
			return []string{s.Name}
		}
	}
	for _, s := range r.job.Skills {
		opened, err := s.Tree.Open(s.Name, skill.Limits{})
		if err == nil && opened.Name == name {
			return []string{s.Name}
		}
	}
	return nil
}

// documentPath matches the end of the path of a skill's document, and captures the skill's folder.
var documentPath = regexp.MustCompile(`([^/\\\s'"]+)[/\\]+SKILL\.md`)

// readBy returns the job's skills whose documents a path or a command names.
func (r *recording) readBy(pathOrCommand string) []string {
	var names []string
	for _, match := range documentPath.FindAllStringSubmatch(pathOrCommand, -1) {
		names = append(names, r.named(match[1])...)
	}
	return names
}

// finish returns the transcript. Words that came before a call of a tool are no answer.
func (r *recording) finish(took time.Duration) *Transcript {
	r.Duration = took
	if len(r.Steps) > 0 {
		r.Answer = r.Steps[len(r.Steps)-1].Text
	}
	return &r.Transcript
}
