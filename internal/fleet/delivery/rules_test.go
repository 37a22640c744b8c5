package delivery

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/text/fault"
)

func TestMergeKeepsSettingsUntilTheBackendChanges(t *testing.T) {
	old := store.Sandbox{Backend: "e2b", ID: "a", User: "root"}
	tests := map[string]struct{ given, want store.Sandbox }{
		"nothing given": {want: old},
		"a new ID": {
			given: store.Sandbox{ID: "b"},
			want:  store.Sandbox{Backend: "e2b", ID: "b", User: "root"},
		},
		"the same backend": {
			given: store.Sandbox{Backend: "e2b", Dir: "./a//b/"},
			want:  store.Sandbox{Backend: "e2b", ID: "a", User: "root", Dir: "a/b"},
		},
		"another backend": {given: store.Sandbox{Backend: Pull}, want: store.Sandbox{Backend: Pull}},
	}
	for name, test := range tests {
		got, err := Merge(&old, test.given)
		testkit.Must(t, err)
		if *got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, *got, test.want)
		}
	}

	got, err := Merge(&old, store.Sandbox{Backend: None})
	if got != nil || err != nil {
		t.Errorf("none: got %+v, %v", got, err)
	}
}

func TestMergeRefusesSettingsThatCannotWork(t *testing.T) {
	tests := map[string]store.Sandbox{
		"no backend":          {},
		"an unknown backend":  {Backend: "kubernetes"},
		"a host without home": {Backend: Host},
		"a relative home":     {Backend: "e2b", Home: "home"},
		"a control character": {Backend: "e2b", Home: "/a\nb"},
		"too long":            {Backend: "e2b", Home: strings.Repeat("/a", maxSettingsBytes)},
		"a home for none":     {Backend: None, Home: "/a"},
		"a mount for a pull":  {Backend: Pull, Mount: "/a"},
		"a node for e2b":      {Backend: "e2b", Node: "a"},
		"a user for tenki":    {Backend: "tenki", User: "a"},
		"a slash in the ID":   {Backend: "e2b", ID: "a/b"},
		"dots for an ID":      {Backend: "e2b", ID: ".."},
		"a dir above home":    {Backend: Pull, Dir: "../a"},
	}
	for name, given := range tests {
		_, err := Merge(nil, given)
		marked, ok := errors.AsType[fault.Error](err)
		if !ok || marked.FaultKind() != fault.Invalid {
			t.Errorf("%s: got %v, want an error of the kind invalid", name, err)
		}
	}
}

func TestWhenContentIsChecked(t *testing.T) {
	box := target{backend: Pull}
	request := store.Request{Asked: 2}
	tests := map[string]struct {
		row  store.Delivery
		want bool
	}{
		"in sync":            {store.Delivery{Place: box.place(), Answered: 2}, false},
		"an unfinished sync": {store.Delivery{Place: box.place(), Answered: 2, Dirty: true}, true},
		"another sandbox":    {store.Delivery{Place: "elsewhere", Answered: 2}, true},
		"a new request":      {store.Delivery{Place: box.place(), Answered: 1}, true},
	}
	for name, test := range tests {
		if got := needsCheck(test.row, box, request); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestWhatAFailureRecords(t *testing.T) {
	tests := []struct {
		cause error
		want  store.Delivery
	}{
		{sandbox.Paused, store.Delivery{State: "paused"}},
		{sandbox.Starting, store.Delivery{State: "starting"}},
		{sandbox.Cold, store.Delivery{State: "cold", Dirty: true}},
		{io.EOF, store.Delivery{Error: "EOF", Dirty: true}},
	}
	for _, test := range tests {
		r := &syncRun{syncer: New(Options{}), row: store.Delivery{Error: "earlier"}}
		r.noteFailure(test.cause)
		if r.row != test.want {
			t.Errorf("%v: got %+v, want %+v", test.cause, r.row, test.want)
		}
	}
}
