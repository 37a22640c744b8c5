package sandbox

import "testing"

func TestWhoseSandboxMayBeChanged(t *testing.T) {
	tests := map[string]struct {
		manifest       string
		adopt, refused bool
	}{
		"no manifest":        {},
		"a damaged manifest": {manifest: `{"version":1,"agent":7}`},
		"this agent's":       {manifest: `{"version":1,"installation":"x","agent":"ops","revision":3}`},
		"a later revision": {
			manifest: `{"version":1,"installation":"x","agent":"ops","revision":4}`,
			refused:  true,
		},
		"another database's":    {manifest: `{"version":1,"installation":"y","agent":"ops"}`, refused: true},
		"another agent's":       {manifest: `{"version":1,"installation":"x","agent":"dev"}`, refused: true},
		"adopted":               {manifest: `{"version":1,"installation":"y","agent":"dev"}`, adopt: true},
		"a later format, adopt": {manifest: `{"version":2,"skills":[]}`, adopt: true, refused: true},
	}
	for name, test := range tests {
		plan := &Plan{Manifest: Manifest{Installation: "x", Agent: "ops"}, Sent: 3, Adopt: test.adopt}
		err := plan.checkOwnership(parseManifest([]byte(test.manifest)))
		if (err != nil) != test.refused {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
