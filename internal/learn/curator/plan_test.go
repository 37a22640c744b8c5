package curator

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/knack/knack/internal/storage/store"
)

func idleSkill(name string, days int, state State) *Skill {
	return &Skill{Name: name, State: state, Eligible: true, IdleDays: days, idle: time.Duration(days) * day}
}

// planned returns each action as "name:action:status".
func planned(report *Report) string {
	var actions []string
	for _, action := range report.Actions {
		actions = append(actions, action.Name+":"+action.Action+":"+action.Status)
	}
	return strings.Join(actions, " ")
}

func TestAgeing(t *testing.T) {
	marked := store.Marks{"a": time.Unix(1, 0)}
	tests := []struct {
		name       string
		skill      *Skill
		marks      store.Marks
		want       string
		wantMarked bool
	}{
		{"in use", idleSkill("a", 13, Active), nil, "", false},
		{"newly idle", idleSkill("a", 14, Active), nil, "a:stale:planned", true},
		{"stale already", idleSkill("a", 29, Stale), marked, "", true},
		{"long idle", idleSkill("a", 30, Stale), marked, "a:archive:planned", false},
		{"used again", idleSkill("a", 0, Active), marked, "a:revive:planned", false},
		{"pinned since", &Skill{Name: "a", State: Active, Exempt: exemptPinned}, marked, "a:revive:planned", false},
		{"archived", &Skill{Name: "a", State: Archived, IdleDays: 99}, nil, "", false},
	}
	for _, test := range tests {
		c := &Curator{StaleDays: 14, ArchiveDays: 30}
		report := &Report{Time: time.Unix(2, 0)}
		c.planAgeing(&Library{Skills: []*Skill{test.skill}, marks: test.marks}, report, nil)

		_, isMarked := report.marks["a"]
		if planned(report) != test.want || isMarked != test.wantMarked {
			t.Errorf("%s: got %q and marked %v, want %q and %v", test.name, planned(report), isMarked, test.want, test.wantMarked)
		}
	}
}

func TestTheCapHoldsBackTheLastByName(t *testing.T) {
	library := &Library{Skills: []*Skill{idleSkill("c", 40, Active), idleSkill("a", 40, Active), idleSkill("b", 40, Active)}}
	report := &Report{Kind: KindRun, Time: time.Unix(2, 0)}
	c := &Curator{StaleDays: 14, ArchiveDays: 30}

	c.planAgeing(library, report, nil)
	report.applyCap(library, 2)

	if got, want := planned(report), "a:archive:planned b:archive:planned c:archive:held"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if len(report.marks) != 1 || report.marks["c"].IsZero() {
		t.Errorf("only the held skill should be stale: %v", report.marks)
	}
}

func TestConfidenceFallsBelowTheFloorOnDay209(t *testing.T) {
	before := idleSkill("a", 208, Active).confidence()
	after := idleSkill("a", 209, Active).confidence()
	if before < confidenceFloor || after >= confidenceFloor {
		t.Errorf("it is %v on day 208, and %v on day 209", before, after)
	}
}

func TestWhichDuplicateIsKept(t *testing.T) {
	skills := []*Skill{
		{Name: "oldest"},
		{Name: "recent", LastUsed: time.Unix(9, 0)},
		{Name: "pinned", Exempt: exemptPinned},
		{Name: "loaded", Loads: 1},
	}
	slices.SortStableFunc(skills, keepFirst)

	for i, want := range []string{"loaded", "pinned", "recent", "oldest"} {
		if skills[i].Name != want {
			t.Errorf("place %d has %s, want %s", i+1, skills[i].Name, want)
		}
	}
}

func TestAJobIsDueAfterItsIntervalAndAQuietSpell(t *testing.T) {
	hour := func(n int) time.Time { return time.Date(2030, 1, 1, n, 0, 0, 0, time.UTC) }
	tests := []struct {
		name   string
		stored store.Schedule
		active time.Time
		due    bool
	}{
		{"due", store.Schedule{Last: hour(1)}, hour(5), true},
		{"never looked", store.Schedule{}, hour(5), false},
		{"paused", store.Schedule{Last: hour(1), Paused: true}, hour(5), false},
		{"within the interval", store.Schedule{Last: hour(4)}, hour(5), false},
		{"unused since", store.Schedule{Last: hour(1)}, hour(0), false},
		{"busy", store.Schedule{Last: hour(1)}, hour(11), false},
	}
	for _, test := range tests {
		s := Schedule{Schedule: test.stored, Enabled: true, Interval: 10 * time.Hour, Quiet: 2 * time.Hour, Active: test.active}
		wait := s.Wait(hour(12))
		if (wait == "") != test.due {
			t.Errorf("%s: the reason to wait is %q", test.name, wait)
		}
	}
}
