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
	Work    Kind = iota // any other call
	Consult             // the model loads a skill, or a person starts one
	Keep                // the model saves a skill
)

// A Call is one use of a tool.
type Call struct {
	Kind      Kind
	Tool      string
	Arguments []byte // JSON
	Failed    bool
	Skill     string // the skill that the call loads, saves, or runs a script of
	UserOnly  bool   // whether that skill is user-only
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

// A tally is what the rules for offers need to know of the present turn.
type tally struct {
	Successes int      `json:"successes"` // calls of the kind Work that succeeded
	Tools     []string `json:"tools"`     // the tools of those calls
	Consulted bool     `json:"consulted"` // a skill was asked for
	Hidden    bool     `json:"hidden"`    // a user-only skill was started
	Kept      bool     `json:"kept"`      // save_skill was called
	Read      string   `json:"read"`      // the last skill that was loaded or run
	Blamed    string   `json:"blamed"`    // the last skill that a failure followed
}

// Begin starts a turn with a person's message. If that message may answer an offer, it returns
// a note for the model. The note is repeated until a turn has ended, since this turn may fail.
func (o *Observer) Begin(message string, record bool) (note string) {
	// A message that comes before the end of a user-only skill's turn is part of that turn.
	hidden := o.Tally.Hidden
	o.Tally = tally{Consulted: hidden, Hidden: hidden}

	o.Turn = nil
	if record && !hidden {
		o.Turn = &Turn{Message: excerpt(message, longestMessage)}
	}
	return o.Note
}

// Observe notes a call that has ended.
func (o *Observer) Observe(call Call) {
	// Neither an offer nor distill may lead a model to a user-only skill.
	if call.UserOnly {
		o.Tally.Consulted = true
		o.Tally.Hidden = true
		o.Tally.Read = ""
		o.Turn = nil
		return
	}

	o.Turn.add(call)
	switch call.Kind {
	case Keep:
		o.observeSave(call)
	case Consult:
		o.Tally.Consulted = true
		if call.Skill != "" && !call.Failed {
			o.Tally.Read = call.Skill
		}
	case Work:
		o.Tally.addWork(call)
	}
}

// observeSave takes a successful save for the answer to any open offer, which may then be made again.
func (o *Observer) observeSave(call Call) {
	o.Tally.Kept = true
	if !call.Failed {
		o.Offered = slices.DeleteFunc(o.Offered, func(skill string) bool { return skill == "" || skill == call.Skill })
	}
}

func (t *tally) addWork(call Call) {
	ranScript := call.Skill != ""
	if ranScript {
		t.Consulted = true
		t.Read = call.Skill
	}

	if call.Failed {
		if t.Read != "" {
			t.Blamed = t.Read
		}
		return
	}
	t.Successes++
	if !slices.Contains(t.Tools, call.Tool) {
		t.Tools = append(t.Tools, call.Tool)
	}
}

func (t *tally) earnsOffer() bool {
	if t.Kept {
		return false
	}
	isWorthASkill := !t.Consulted && t.Successes >= leastCalls && len(t.Tools) >= leastTools
	return isWorthASkill || t.Blamed != ""
}

// End closes the turn. It returns the offer that the turn has earned, if offers are on,
// and the turn if it is worth recording. Either may be nil.
func (o *Observer) End(reply string, offers bool) (*Offer, *Turn) {
	ended := o.Tally
	turn := o.Turn.finish(reply)
	o.Tally = tally{}
	o.Turn = nil
	o.Note = ""
	if !offers || !ended.earnsOffer() || slices.Contains(o.Offered, ended.Blamed) {
		return nil, turn
	}

	question := fmt.Sprintf("That took %d tool calls, and no skill covered it. Shall I save it as a skill?",
		ended.Successes)
	arguments := "a name, a description that says when to use it, and as body the steps that worked, " +
		"with exact commands and no secrets"
	if ended.Blamed != "" {
		question = fmt.Sprintf("A step failed after the skill %s was read. Shall I correct that skill?", ended.Blamed)
		arguments = "that skill's name, old and new, to mend what the failure showed to be wrong. " +
			"Do not make a second skill"
	}

	o.Offered = append(o.Offered, ended.Blamed)
	o.Note = fmt.Sprintf("[After your last reply, knack asked the user: %q If their message accepts, "+
		"call save_skill with %s. If it does not, do not bring this up.]", question, arguments)
	return &Offer{Skill: ended.Blamed, Question: question}, turn
}
