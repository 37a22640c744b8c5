package curator

import (
	"time"

	"github.com/knack/knack/internal/storage/store"
)

// A Schedule says when a job runs by itself.
type Schedule struct {
	store.Schedule
	Enabled  bool
	Interval time.Duration // between runs
	Quiet    time.Duration // for which the agent must have been idle
	Active   time.Time     // the agent's last request, hook call or turn
}

// FirstLook is the reason to wait that starts the first interval.
const FirstLook = "This is the first look, so it waits one interval."

// Next returns the earliest time of a run, or the zero one if there is none in sight.
func (s Schedule) Next() time.Time {
	if !s.Enabled || s.Paused || s.Last.IsZero() {
		return time.Time{}
	}
	return latest(s.Last.Add(s.Interval), s.Active.Add(s.Quiet))
}

// Wait says why the job is not due at a time, or is "" if it is.
func (s Schedule) Wait(at time.Time) string {
	switch {
	case !s.Enabled:
		return "It is turned off; 'knack curator set enabled true' turns it on."
	case s.Paused:
		return "It is paused; 'knack curator resume' ends that."
	case s.Last.IsZero():
		return FirstLook
	case at.Before(s.Last.Add(s.Interval)):
		return "It is not due until " + s.Next().Local().Format("2006-01-02 15:04") + "."
	case !s.Active.After(s.Last):
		return "The agent has not been used since the last run."
	case at.Before(s.Active.Add(s.Quiet)):
		return "The agent is busy, so it waits until " + s.Next().Local().Format("2006-01-02 15:04") + "."
	}
	return ""
}
