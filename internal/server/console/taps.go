package console

import (
	"slices"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

func addTap(r *request) (outcome, error) {
	before, err := call(r, api.ListTaps, api.Paging{})
	if err != nil {
		return outcome{}, err
	}
	added, err := call(r, api.AddTap, api.AddTapInput{Body: api.AddTapRequest{Source: r.trimmedField("tap")}})
	if err != nil {
		return outcome{}, err
	}

	n := notice{Text: added.Name + " is added. It offers " + added.Offering() + "."}
	if slices.ContainsFunc(before, func(tap store.Tap) bool { return tap == added.Tap }) {
		n.Text = "Nothing was changed: you have that collection already, as " + added.Name + "."
	}
	return outcome{To: r.Base + "install", Notice: n}, nil
}

// removeTap asks first, since adding the tap again would give it neither its place nor perhaps its name.
func removeTap(r *request) (outcome, error) {
	taps, err := call(r, api.ListTaps, api.Paging{})
	if err != nil {
		return outcome{}, err
	}
	name := r.req.PathValue("name")
	i := slices.IndexFunc(taps, func(tap store.Tap) bool { return tap.Name == name && tap.File == "" })
	if i < 0 {
		return outcome{}, fault.NotFoundf("the collection %.80s has been removed already", name)
	}

	q := question{
		Title:  "Remove the collection " + name + "?",
		Text:   []string{"No agent is offered its skills any more. Those that are installed stay, and get updates."},
		Facts:  state{{Label: "Address", Value: taps[i].Source}},
		Button: "Remove collection",
	}
	if !r.agreed(q) {
		return r.ask(q)
	}

	if _, err := call(r, api.RemoveTap, api.RemoveTapInput{Tap: name}); err != nil {
		return outcome{}, err
	}
	return outcome{To: r.Base + "install", Notice: notice{Text: "The collection " + name + " is removed."}}, nil
}
