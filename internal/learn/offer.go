package learn

import (
	"fmt"
	"slices"

	"github.com/knack/knack/internal/catalog"
)

// The least work that is worth a skill.
const (
	leastCalls = 4
	leastTools = 2
)

// A Kind is what a call means for an offer.
type Kind int

// The kinds of call.
const (
	Work    Kind = iota
	Consult      // it loads a skill, or a person starts one
	Keep         // it saves one
)

// A Call is one use of a tool.
type Call struct {
	Kind      Kind
	Tool      string
	Arguments []byte // JSON
	Failed    bool
	Skill     string // that it consults, runs a script of, or saves
	UserOnly  bool   // of that skill
}

// Started is the call that stands for a skill which a person, or a host, has loaded.
func Started(s *catalog.Skill) Call {
	return Call{Kind: Consult, Tool: "load_skill", Arguments: []byte(s.Name), Skill: s.Name, UserOnly: s.UserOnly}
}

// An Offer is a question for a person.
type Offer struct {
	Skill    string // to correct; "" for a new one
	Question string
}

// An Observer follows one conversation. It is plain data, since a hook keeps it between
// processes, and is not safe for concurrent use.
type Observer struct {
	// Offered has the skills whose correction was offered, and "" for a new one, until
	// the offer is taken up.
	Offered []string `json:"offered"`
	Note    string   `json:"note"` // what the model needs to act on a yes to the last offer
	Tally   tally    `json:"tally"`
	Turn    *Turn    `json:"turn"` // nil unless it is being recorded
}

// A tally is what the rules need of the present turn.
type tally struct {
	Successes int      `json:"successes"`
	Tools     []string `json:"tools"`
	Consulted bool     `json:"consulted"`
	Hidden    bool     `json:"hidden"`
	Kept      bool     `json:"kept"`
	Read      string   `json:"read"`   // the last skill that was
	Blamed    string   `json:"blamed"` // the last that a failure followed
}

// Begin starts a turn with a person's message. If that may answer an offer, it returns
// a note for the model.
func (o *Observer) Begin(message string, record bool) (note string) {
	// A message that comes before the end of a user-only skill's turn is part of that turn.
	hidden := o.Tally.Hidden
	if o.Tally, o.Turn = (tally{Consulted: hidden, Hidden: hidden}), nil; record && !hidden {
		o.Turn = &Turn{Message: excerpt(message, longestMessage)}
	}
	return o.Note // it stays until a turn has ended, since this one may fail
}

// Observe notes a call that has ended.
func (o *Observer) Observe(c Call) {
	t := &o.Tally
	if c.UserOnly { // neither an offer nor distill may lead a model to it
		t.Consulted, t.Hidden, t.Read, o.Turn = true, true, "", nil
		return
	}
	o.Turn.add(c)
	if c.Kind == Keep {
		if t.Kept = true; !c.Failed {
			o.Offered = slices.DeleteFunc(o.Offered, func(skill string) bool { return skill == "" || skill == c.Skill })
		}
		return
	}
	if c.Kind == Consult || c.Skill != "" {
		if t.Consulted = true; c.Skill != "" && (c.Kind == Work || !c.Failed) {
			t.Read = c.Skill
		}
	}
	switch {
	case c.Kind != Work:
	case !c.Failed:
		if t.Successes++; !slices.Contains(t.Tools, c.Tool) {
			t.Tools = append(t.Tools, c.Tool)
		}
	case t.Read != "":
		t.Blamed = t.Read
	}
}

// End closes the turn. It returns the offer that the turn has earned, if offers are on,
// and the turn if it is worth recording. Either may be nil.
func (o *Observer) End(reply string, offers bool) (*Offer, *Turn) {
	t, turn := o.Tally, o.Turn.finish(reply)
	o.Tally, o.Turn, o.Note = tally{}, nil, ""
	earned := t.Blamed != "" || !t.Consulted && t.Successes >= leastCalls && len(t.Tools) >= leastTools
	if !offers || !earned || t.Kept || slices.Contains(o.Offered, t.Blamed) {
		return nil, turn
	}
	question := fmt.Sprintf("That took %d tool calls, and no skill covered it. Shall I save it as a skill?", t.Successes)
	how := "a name, a description that says when to use it, and as body the steps that worked, with exact commands and no secrets"
	if t.Blamed != "" {
		question = fmt.Sprintf("A step failed after the skill %s was read. Shall I correct that skill?", t.Blamed)
		how = "that skill's name, old and new, to mend what the failure showed to be wrong. Do not make a second skill"
	}
	o.Offered = append(o.Offered, t.Blamed)
	o.Note = fmt.Sprintf("[After your last reply, knack asked the user: %q If their message accepts, call save_skill with %s. "+
		"If it does not, do not bring this up.]", question, how)
	return &Offer{t.Blamed, question}, turn
}
