package console

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"time"

	"github.com/knack/knack/internal/api"
)

// The parameters with which an address names an outcome.
const (
	resultParam = "result" // the form's ID; the path of a page for [kept] data has it too
	repeatParam = "repeat" // the form was sent again later, and not carried out again
)

// An outcome is what came of a form. It is stored for the session, so it has an address that can be reloaded.
// No outcome outlives its session, and one that a later release cannot read counts as no longer kept.
type outcome struct {
	To     string // the page to go to
	Notice notice
	Status int             // of that page, unless 0
	Typed  url.Values      // the fields of a form that was refused
	Data   json.RawMessage // see [keep]

	ended time.Time
}

// isSuccess reports whether the form has been carried out, and so has no text left to lose.
func (o outcome) isSuccess() bool {
	return o.Notice.Text != "" && !o.Notice.Failed && o.Typed == nil && o.Data == nil
}

// done is the outcome that returns to the form's page.
func (r *request) done(n notice) outcome { return outcome{To: r.back(), Notice: n} }

// refusal is the outcome of an action that has failed.
func (r *request) refusal(err error) outcome {
	n := notice{Text: r.report(err), Failed: true}
	if stale, ok := errors.AsType[*staleError](err); ok {
		n.Differences = stale.differences
	}
	return outcome{To: r.back(), Notice: n, Status: r.status, Typed: r.postedFields()}
}

// keep is the outcome for data that has a page of its own, such as a preview. That page's route is
// page+"/{result}", and its handler reads the data with [kept].
func keep[T any](r *request, page string, data T) (outcome, error) {
	encoded, err := json.Marshal(data)
	if err != nil {
		return outcome{}, err
	}
	return outcome{To: page + "/" + r.formID, Data: encoded}, nil
}

// kept returns the data of the outcome that the page's path names.
func kept[T any](r *request) (T, error) {
	var data T
	found, err := readOutcome(r.req.Context(), r.form(r.req.PathValue(resultParam)))
	if err != nil {
		return data, err
	}

	// The data of one kind of page must not be read as that of another.
	page, err := url.Parse(found.To)
	if err != nil || page.Path != r.req.URL.Path || json.Unmarshal(found.Data, &data) != nil {
		return data, api.ErrNoSuchForm
	}
	return data, nil
}

// address returns where the browser goes to see the outcome of the form with an ID.
func (o outcome) address(id string, isRepeat bool) string {
	address, err := url.Parse(o.To)
	if err != nil {
		address = &url.URL{Path: Path}
	}
	if o.Notice.isEmpty() && o.Status == 0 && o.Typed == nil {
		return address.String()
	}

	query := address.Query()
	query.Set(resultParam, id)
	if isRepeat {
		query.Set(repeatParam, "yes")
	}
	address.RawQuery = query.Encode()
	return address.String()
}

// readOutcome returns the zero outcome for a form that is still being carried out.
func readOutcome(ctx context.Context, form api.Form) (outcome, error) {
	stored, err := form.Outcome(ctx)
	if err != nil || stored.Ended.IsZero() {
		return outcome{}, err
	}

	found := outcome{ended: stored.Ended}
	if json.Unmarshal(stored.Content, &found) != nil {
		return outcome{}, api.ErrNoSuchForm
	}
	return found, nil
}

// loadOutcome lets the page show the outcome that its address names, if that is still kept.
func (r *request) loadOutcome() error {
	query := r.req.URL.Query()
	if !query.Has(resultParam) || r.isPost() {
		return nil
	}
	found, err := readOutcome(r.req.Context(), r.form(query.Get(resultParam)))
	if errors.Is(err, api.ErrNoSuchForm) {
		return nil
	}
	if err != nil {
		return err
	}

	r.Typed = found.Typed
	if found.Status != 0 {
		r.status = found.Status
	}
	if !found.Notice.isEmpty() {
		r.Notice = &shownNotice{notice: found.Notice, Time: found.ended, IsRepeat: query.Has(repeatParam)}
	}
	return nil
}

// withoutOutcome returns an address without the parameters that name an outcome.
func withoutOutcome(address url.URL) *url.URL {
	query := address.Query()
	if query.Has(resultParam) {
		query.Del(resultParam)
		query.Del(repeatParam)
		address.RawQuery = query.Encode()
	}
	return &address
}
