package console

import (
	"slices"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text"
)

func libraryRoutes() routes {
	return routes{
		pages: map[string]handler{
			"{$}":           showLibrary,
			"skills/{name}": showSkill,
		},
		forms: map[string]action{
			"skills/{name}/pin":    pinSkill,
			"skills/{name}/unpin":  unpinSkill,
			"skills/{name}/delete": deleteSkill,

			"skills/{name}/disable": disableSkill,
			"skills/{name}/enable":  enableSkill,

			"skills/{name}/to-library": moveToLibrary,
			"skills/{name}/to-own":     moveToOwnFolder,
		},
	}
}

// maxQueryLength is the most that the routes take as a search.
const maxQueryLength = 2000

// An option is one choice of a select element.
type option struct {
	Value    string
	Label    string
	Selected bool
}

type libraryPage struct {
	api.Library
	Query    string
	Tiers    []option
	States   []option
	Filtered bool
	Index    api.IndexCost
	Pager    pager
	Start    *firstSteps // nil once the agent has a skill that did not come with knack
}

// firstSteps is what a library with no skills of its own offers.
type firstSteps struct {
	Clients  []api.ClientState // those that were found
	Personal bool              // the gateway has looked for clients
}

var (
	libraryTiers  = []string{"assigned", "project", "private", "commons", "bundled"}
	libraryStates = []string{
		"disabled", "user-only", "pinned", "stale", "missing", "warnings", "community", "reviewed", "official",
	}
)

func showLibrary(r *request) error {
	in := api.LibraryInput{
		Scoped: r.scope(),
		Paging: r.paging("page", pageSize),
		Query:  text.Shorten(r.param("q"), maxQueryLength),
		Tier:   r.param("tier"),
		Only:   r.param("only"),
	}
	library, pager, err := callPage(r, api.GetLibrary, in, in.Paging)
	if err != nil {
		return err
	}
	index, err := call(r, api.GetIndexCost, r.scope())
	if err != nil {
		return err
	}

	p := libraryPage{
		Library:  library,
		Query:    in.Query,
		Tiers:    options(libraryTiers, in.Tier),
		States:   options(libraryStates, in.Only),
		Filtered: in.Query != "" || in.Tier != "" || in.Only != "",
		Index:    index,
		Pager:    pager,
	}
	if library.Total == library.Bundled {
		p.Start, err = r.firstSteps()
		if err != nil {
			return err
		}
	}
	return show(r, view{Template: "library", Title: "Library", Section: sectionLibrary}, p)
}

func (r *request) firstSteps() (*firstSteps, error) {
	if !r.Admin {
		return &firstSteps{}, nil
	}
	clients, err := call(r, api.ListClients, struct{}{})
	if err != nil {
		return nil, err
	}

	found := slices.DeleteFunc(clients.Clients, func(c api.ClientState) bool { return !c.Found })
	return &firstSteps{Clients: found, Personal: clients.Personal}, nil
}

// optionLabels word the values that say too little by themselves.
var optionLabels = map[string]string{
	"assigned":  "assigned from the registry",
	"project":   "in the project",
	"private":   "the agent's own",
	"commons":   "shared in the commons",
	"bundled":   "bundled with knack",
	"user-only": "hidden from the agent",
	"stale":     "unused for a while",
	"missing":   "missing requirements",
	"warnings":  "with a faulty header",
	"community": "third-party, not reviewed",
	"reviewed":  "third-party, reviewed",
}

func options(values []string, selected string) []option {
	all := make([]option, len(values))
	for i, value := range values {
		label, ok := optionLabels[value]
		if !ok {
			label = value
		}
		all[i] = option{Value: value, Label: label, Selected: value == selected}
	}
	return all
}
