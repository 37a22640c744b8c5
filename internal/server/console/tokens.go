package console

import (
	"cmp"
	"slices"
	"time"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// secretShownFor is how long the address of a new token shows its secret. The browser's history keeps the
// address for much longer.
const secretShownFor = 5 * time.Minute

func issueToken(r *request) (outcome, error) {
	terms := api.TokenLabel{Label: r.field("label"), Expires: r.trimmedField("expires")}
	body := api.TokenRole{Role: r.field("role"), TokenLabel: terms}
	issued, err := call(r, api.IssueToken, api.IssueInput{Scoped: r.scope(), Body: body})
	if err != nil {
		return outcome{}, err
	}
	return keep(r, r.Base+"tokens", issued)
}

func showIssuedToken(r *request) error {
	issued, err := kept[api.Issued](r)
	if err != nil {
		return err
	}
	return show(r, view{Template: "token", Title: "New token", Section: sectionSettings}, asShownAt(time.Now(), issued))
}

// asShownAt returns a new token without its secret, once the time for copying that has passed.
func asShownAt(now time.Time, issued api.Issued) api.Issued {
	if now.Sub(issued.Created) > secretShownFor {
		issued.Secret = ""
	}
	return issued
}

func revokeToken(r *request) (outcome, error) {
	tokens, err := call(r, api.ListTokens, api.ScopedList{Scoped: r.scope()})
	if err != nil {
		return outcome{}, err
	}
	id := r.req.PathValue("id")
	i := slices.IndexFunc(tokens, func(t store.Token) bool { return t.ID == id })
	if i < 0 {
		return outcome{}, fault.NotFoundf("nothing was changed: that token had already been revoked")
	}

	token := tokens[i]
	name := cmp.Or(token.Label, token.ID)
	q := question{
		Title: "Revoke the token " + name + "?",
		Text:  []string{"Whoever uses this token is locked out at once. A revoked token never works again."},
		Facts: state{
			{Label: "Agent", Value: token.Agent},
			{Label: "Role", Value: token.Role},
			{Label: "ID", Value: token.ID},
		},
		Button: "Revoke token",
	}
	if !r.agreed(q) {
		return r.ask(q)
	}

	in := api.AgentTokenInput{Scoped: r.scope(), TokenInput: api.TokenInput{ID: id}}
	if _, err := call(r, api.RevokeToken, in); err != nil {
		return outcome{}, err
	}
	return r.done(notice{Text: "The token " + name + " is revoked."}), nil
}
