package console

import (
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/knack/knack/internal/text"
)

// A notice travels in a cookie, which holds about 4 KB.
const (
	maxNoticeLength   = 600
	maxNoticeWarnings = 2
)

// A notice tells, on the next page, how a change went.
type notice struct {
	Text     string
	Failed   bool
	Warnings []string
	Saved    string // the key of a draft that the browser can forget

	// Button is the label of a button, if there is one, that posts Fields to Action.
	Button string
	Action string
	Fields map[string]string
}

// action adapts the handler of a button. If the handler fails, the person returns to the button's
// page, where a notice says why.
func action(handle handler) handler {
	return func(r *request) error {
		if err := handle(r); err != nil {
			return r.finish(r.back(), notice{Text: r.report(err), Failed: true})
		}
		return nil
	}
}

// undoable returns a notice with a button that undoes an entry of history, unless that is 0.
func (r *request) undoable(message string, history int64) notice {
	if history == 0 {
		return notice{Text: message}
	}
	return notice{
		Text:   message,
		Button: "Undo",
		Action: r.Base + "undo",
		Fields: map[string]string{"id": strconv.FormatInt(history, 10)},
	}
}

// finish ends a change with a redirect, so that reloading does not repeat the change.
func (r *request) finish(to string, n notice) error {
	n.Text = text.Shorten(n.Text, maxNoticeLength)
	n.Warnings = r.warnings[:min(len(r.warnings), maxNoticeWarnings)]

	data, _ := json.Marshal(n) // strings always encode
	encoded := base64.RawURLEncoding.EncodeToString(data)
	r.setCookie(noticeCookie, encoded+"."+r.sign(encoded), time.Minute)
	return r.redirect(to)
}

// takeNotice returns the notice that finish left, or nil, and deletes its cookie.
func (r *request) takeNotice() *notice {
	encoded, signature, found := strings.Cut(r.cookie(noticeCookie), ".")
	if !found {
		return nil
	}
	r.deleteCookie(noticeCookie)

	// Any program on the same host can set a cookie.
	if !r.verify(encoded, signature) {
		return nil
	}
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil {
		return nil
	}
	var n notice
	if err := json.Unmarshal(data, &n); err != nil {
		return nil
	}
	return &n
}
