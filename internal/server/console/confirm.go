package console

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/url"
)

// The fields that a confirmation adds to the form that it repeats.
const (
	agreedField      = "agreed"       // the digest of the question
	agreedFactsField = "agreed-facts" // its facts, to show what has changed since
)

// A question asks for a person's yes before a change that cannot be undone, or that reaches far. An action uses it so:
//
//	if !r.agreed(q) {
//		return r.ask(q)
//	}
type question struct {
	Title  string   // such as "Remove the agent ops?"
	Text   []string // paragraphs that say what will happen
	Facts  state
	Patch  string
	Button string // such as "Remove agent"
}

// Digest identifies all that the question shows.
func (q question) Digest() string {
	encoded, _ := json.Marshal(q) // strings always encode
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:])
}

// A confirmPage shows a question, and sends the form that raised it again, with the yes.
type confirmPage struct {
	Question question
	Action   string
	Fields   url.Values
	Back     string
}

// agreed reports whether the form has a yes to exactly this question.
func (r *request) agreed(q question) bool { return r.field(agreedField) == q.Digest() }

// ask leads to a page with a question. If the form had a yes to another, the page shows what has changed.
func (r *request) ask(q question) (outcome, error) {
	fields := r.postedFields()
	fields.Set(agreedField, q.Digest())
	fields.Set(agreedFactsField, q.Facts.String())

	p := confirmPage{Question: q, Action: r.req.URL.RequestURI(), Fields: fields, Back: r.back()}
	asked, err := keep(r, r.Base+"confirm", p)
	if err != nil || !r.checked(agreedField) {
		return asked, err
	}

	earlier, err := r.postedState(agreedFactsField)
	if err != nil {
		return outcome{}, err
	}
	asked.Status = http.StatusConflict
	asked.Notice = notice{
		Text:        "Nothing was changed, because this has changed since you were asked. Read it again.",
		Failed:      true,
		Differences: earlier.differences(q.Facts),
	}
	return asked, nil
}

func showQuestion(r *request) error {
	p, err := kept[confirmPage](r)
	if err != nil {
		return err
	}

	r.Here = p.Back // the yes returns to the page on which it all began
	return show(r, view{Template: "confirm", Title: p.Question.Title}, p)
}
