package install

import (
	"testing"
)

func TestTapName(t *testing.T) {
	tests := []struct{ location, want string }{
		{"https://a.example/team/Our_Skills.git", "our-skills"},
		{"https://a.example/tools/skills_registry.json?v=a/b", "tools"},
		{`C:\work\skills`, "skills"},
		{"/", "tap"},
	}
	for _, test := range tests {
		got := tapName(test.location)
		if got != test.want {
			t.Errorf("%s is named %q, want %q", test.location, got, test.want)
		}
	}
}
