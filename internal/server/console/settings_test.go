package console

import (
	"testing"
	"time"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/storage/store"
)

func TestASecretIsShownForAFewMinutes(t *testing.T) {
	issued := api.Issued{Token: store.Token{Created: time.Now()}, Secret: "secret"}
	for age, want := range map[time.Duration]string{time.Minute: "secret", 6 * time.Minute: ""} {
		if got := asShownAt(issued.Created.Add(age), issued).Secret; got != want {
			t.Errorf("after %v the page has %q, and not %q", age, got, want)
		}
	}
}

func TestEditedSandbox(t *testing.T) {
	docker := &store.Sandbox{Backend: "docker", Home: "/box", Mount: "/in", Dir: "skills"}
	tests := []struct {
		name    string
		present *store.Sandbox
		edits   settingValues
		want    store.Sandbox // zero for a refusal
	}{
		{name: "a home without a backend", edits: settingValues{"home": "/box"}},
		{
			name:    "an emptied field",
			present: docker,
			edits:   settingValues{"mount": ""},
			want:    store.Sandbox{Backend: "docker", Home: "/box", Dir: "skills"},
		},
		{
			name:    "a backend with no use for a mount",
			present: docker,
			edits:   settingValues{"backend": "host"},
			want:    store.Sandbox{Backend: "host", Home: "/box", Dir: "skills"},
		},
		{name: "none", present: docker, edits: settingValues{"backend": "none"}, want: store.Sandbox{Backend: "none"}},
	}
	for _, test := range tests {
		got, err := editedSandbox(valuesOf(store.Agent{Sandbox: test.present}), test.edits)
		if got != test.want || (err != nil) != (test.want == store.Sandbox{}) {
			t.Errorf("%s: got %+v and %v, want %+v", test.name, got, err, test.want)
		}
	}
}
