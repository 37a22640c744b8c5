package console

import (
	"net/http"
	"net/url"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/author/doctor"
)

// A reason is one fact about whether the agent can use a skill, with what the person can do about it.
type reason struct {
	Level   doctor.Level
	Message string
	Remedy  string

	// Label is on a link to Address, or with Posts on a button that posts there. It is "" if there is neither.
	Label   string
	Address string
	Posts   bool
}

// reasons words the checks of 'knack why' for a page. Where a remedy is a command that the console has
// a page or a button for, it offers that instead. CanEdit says that the person may edit the skill.
func (r *request) reasons(name string, checks []doctor.Check, canEdit bool) []reason {
	var all []reason
	for _, check := range checks {
		if check.Topic == "found" {
			continue // the page shows where the skill is
		}

		why := reason{Level: check.Level, Message: check.Message, Remedy: check.Remedy}
		r.offerRemedy(&why, name, check, canEdit)
		all = append(all, why)
	}
	return all
}

func (r *request) offerRemedy(why *reason, name string, check doctor.Check, canEdit bool) {
	link := func(label, address string) {
		why.Remedy = check.ByHand
		why.Label = label
		why.Address = address
	}

	switch check.Topic {
	case "trust", "withheld":
		link("Review it", r.Base+"inbox?name="+url.QueryEscape(name)+"#reviews")
	case "stale":
		link("Pin it, to keep it", r.SkillURL(name)+"/pin")
		why.Posts = true
	case "test":
		why.Message = "Test: " + check.Message
		link("See the test", r.SkillURL(name)+"?tab=tests")
	case "disabled":
		why.Remedy = "" // the page has the buttons
	case "archived":
		why.Message = "it is archived, so the agent does not get it"
		link("See why, or restore it", r.Base+"curator")
	case "searched":
		why.Message = "knack looked in " + check.Message
	case "index":
		why.Message = "the agent's index: " + check.Message
		if check.Level == doctor.Warning {
			why.Remedy = "pin it, or give the index more room with skills.index_budget and skills.top_k in config.yaml"
		}
	case "hidden":
		if canEdit {
			link("Edit it, to turn off Hide", r.SkillURL(name)+"/edit")
		}
	case "repaired", "summary":
		if canEdit {
			link("Edit it as a file", r.SkillURL(name)+"/edit?raw")
		}
		if check.Topic == "summary" {
			why.Remedy = check.Remedy
		}
	}
}

// An absentPage says why an agent has no skill of a name.
type absentPage struct {
	Name    string
	Exists  bool // there is such a skill, which is unreadable, withheld or archived
	Reasons []reason
}

// showAbsentSkill answers for a name that gave a cause instead of a skill.
func (r *request) showAbsentSkill(name string, cause error) error {
	explained, err := call(r, api.Why, r.named(name))
	if err != nil || explained.Found {
		return cause
	}

	p := absentPage{Name: name, Reasons: r.reasons(name, explained.Checks, false), Exists: true}
	for _, check := range explained.Checks {
		if check.Topic == "not found" {
			p.Exists = false
		}
	}
	if r.status == http.StatusOK {
		r.status = http.StatusNotFound
	}
	return show(r, view{Template: "absent", Title: name, Section: sectionLibrary}, p)
}
