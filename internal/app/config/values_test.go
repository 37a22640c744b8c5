package config

import "testing"

func TestValues(t *testing.T) {
	const refused = "(refused)"
	tests := []struct{ key, given, want string }{
		{"skills.enabled", "no", "false"},
		{"skills.enabled", "maybe", refused},
		{"skills.top_k", "0", "0"},
		{"skills.top_k", "-1", refused},
		{"skills.index_budget", "8_000", "8000"},
		{"learning.keep_turns", "1", refused},
		{"curator.interval_hours", "1000000", "1000000"},
		{"curator.interval_hours", "1000001", refused},
		{"limits.file_bytes", "64 kb", "64 KiB"},
		{"limits.file_bytes", "0", refused},
		{"limits.file_bytes", "NaN", refused},
		{"limits.file_bytes", "2 TiB", refused},
		{"skills.scope", "Layered", "layered"},
		{"skills.scope", "all", refused},
		{"model.url", "localhost:8080", refused},
		{"sandbox.dir", "a//b/", "a/b"},
		{"sandbox.dir", "../a", refused},
		{"scripts.allow_env", "A,B C", "A, B, C"},
		{"scripts.allow_env", "A=1", refused},
		{"skills.dir", "~/skills", refused}, // the user's home is unknown
	}
	for _, test := range tests {
		setting, err := findSetting(test.key)
		if err != nil {
			t.Fatal(err)
		}
		c := Default("", "")

		got := refused
		if err := setting.field(c).Set(test.given); err == nil {
			got = setting.Text(c)
		}
		if got != test.want {
			t.Errorf("%s set to %q is %q, want %q", test.key, test.given, got, test.want)
		}
	}
}
