package console

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"time"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text/fault"
)

// The fields that the template "form" puts in every form that posts.
const (
	csrfField = "csrf"
	backField = "back" // the page that the form is on
	onceField = "once" // random for each page, so that the same form from a fresh page is a new request
)

// stampField identifies a draft that the browser keeps of the form's text, as it was when the form was sent.
const stampField = "stamp"

const (
	// doubleClickWindow is how long after its end a form that arrives again counts as the same click.
	doubleClickWindow = 5 * time.Second
	// A form that arrives again while the first is at work looks for the first's outcome this often, and this long.
	outcomePollInterval = 25 * time.Millisecond
	longestOutcomeWait  = 2 * time.Minute
)

var errDamagedForm = fault.Invalidf("the form is damaged; reload the page, and try again")

// An action carries out a form. It cannot answer with a page: it returns an outcome, to which the browser is
// redirected. If it returns an error, the person goes back to the form, with the reason and with what they typed.
type action func(*request) (outcome, error)

// submit returns the handler of a form, which runs the action once however often the form arrives.
func submit(act action) handler {
	return func(r *request) error {
		r.formID = r.identifyForm()
		form := r.form(r.formID)

		first, err := form.Claim(r.req.Context())
		if err != nil {
			return err
		}
		if !first {
			return r.redirectToEarlierOutcome(form)
		}

		// A second click makes the browser drop this request, and wait for this outcome in another.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.req.Context()), api.LongestCall)
		defer cancel()
		r.req = r.req.WithContext(ctx)

		result, err := act(r)
		if err != nil {
			result = r.refusal(err)
		}
		if result.isSuccess() && result.Notice.Saved == nil {
			result.Notice.Saved = r.req.PostForm[stampField]
		}
		result.Notice.Warnings = append(result.Notice.Warnings, r.warnings...)

		if err := storeOutcome(context.WithoutCancel(ctx), form, result); err != nil {
			return fmt.Errorf("the result could not be stored, so see History for what was done: %w", err)
		}
		return r.redirect(result.address(r.formID, false))
	}
}

func (r *request) form(id string) api.Form { return r.console.Service.Form(r.session, id) }

// identifyForm returns an ID that only the same form has: from the same page, with the same button and values.
func (r *request) identifyForm() string {
	once := r.field(onceField)
	if once == "" {
		once = r.Once // nothing identifies the page, so the form counts as new
	}

	const idBytes = 12
	sum := sha256.Sum256([]byte(once + "\n" + r.req.URL.RequestURI() + "\n" + r.req.PostForm.Encode()))
	return hex.EncodeToString(sum[:idBytes])
}

// postedFields returns the form's own fields, without those that every form has.
func (r *request) postedFields() url.Values {
	fields := maps.Clone(r.req.PostForm)
	fields.Del(csrfField)
	fields.Del(backField)
	fields.Del(onceField)
	return fields
}

func storeOutcome(ctx context.Context, form api.Form, result outcome) error {
	content, err := json.Marshal(result)
	if err != nil {
		return err
	}
	return form.End(ctx, content)
}

// redirectToEarlierOutcome answers a form that has arrived before, once the first has ended.
func (r *request) redirectToEarlierOutcome(form api.Form) error {
	ctx := r.req.Context()
	giveUp := time.After(longestOutcomeWait)

	for {
		earlier, err := readOutcome(ctx, form)
		if err != nil {
			return err
		}
		if !earlier.ended.IsZero() {
			isRepeat := time.Since(earlier.ended) > doubleClickWindow
			return r.redirect(earlier.address(r.formID, isRepeat))
		}

		select {
		case <-time.After(outcomePollInterval):
		case <-ctx.Done():
			return ctx.Err()
		case <-giveUp:
			return fault.Conflictf("this form was sent before, and has not ended; see History for what was done")
		}
	}
}
