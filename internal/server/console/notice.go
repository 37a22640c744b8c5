package console

import (
	"strconv"
	"time"
)

// noticeFreshness is how long a notice speaks of the present. After that it says when it was true.
const noticeFreshness = 30 * time.Second

// A notice tells, on the next page, how a change went.
type notice struct {
	Text        string
	Failed      bool
	Warnings    []string
	Differences []difference // why a form was stale

	// Saved has the stamps of the drafts that the browser need no longer keep. If an action that succeeds
	// leaves it nil, that is every draft that the form sent.
	Saved []string

	// Button is the label of a button, if there is one, that posts Fields to Action.
	Button string
	Action string
	Fields map[string]string
}

func (n notice) isEmpty() bool { return n.Text == "" && len(n.Warnings) == 0 }

// A shownNotice is a notice on a page.
type shownNotice struct {
	notice
	Time     time.Time // when its form ended
	IsRepeat bool      // its form was sent again, and not carried out again
}

// IsOld reports whether what the notice says may have changed since.
func (n shownNotice) IsOld() bool { return time.Since(n.Time) > noticeFreshness }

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
