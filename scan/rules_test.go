package scan_test

import (
	"slices"
	"testing"

	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/scan"
)

func scanned(t testing.TB, name, content string) *scan.Report {
	t.Helper()
	report, err := scan.File(t.Context(), name, []byte(content))
	testkit.Must(t, err)
	return report
}

func has(report *scan.Report, rule string, severity scan.Severity) bool {
	return slices.ContainsFunc(report.Findings, func(f scan.Finding) bool {
		return f.Rule == rule && f.Severity == severity
	})
}

func TestEveryRulesExamples(t *testing.T) {
	for _, r := range scan.Rules() {
		aboutFiles := r.Category == "packaging" || r.ID == "deep-encoding" || r.ID == "plugin-config"
		if !aboutFiles && (len(r.Matches) == 0 || len(r.Passes) == 0) {
			t.Errorf("%s lacks examples", r.ID)
		}
		for _, example := range r.Matches {
			report := scanned(t, "SKILL.md", example)
			if !has(report, r.ID, r.Severity) {
				t.Errorf("%s misses %q: %v", r.ID, example, report.Findings)
			}
		}
		for _, example := range r.Passes {
			report := scanned(t, "SKILL.md", example)
			if has(report, r.ID, r.Severity) || report.Verdict == scan.Danger {
				t.Errorf("%s does not pass %q: %v", r.ID, example, report.Findings)
			}
		}
	}
}

func TestAPluginThatRunsSomethingIsNotClean(t *testing.T) {
	tests := []struct {
		file    string
		content string
		want    scan.Verdict
	}{
		{"plugin.json", `{"name": "a", "mcpServers": {"b": {"command": "node"}}}`, scan.Caution},
		{"plugin.json", `{"name": "a", "hooks": "./hooks.json"}`, scan.Caution},
		{".mcp.json", `{"b": {"command": "node"}}`, scan.Caution},
		{"plugin.json", `{"name": "a", "description": "React hooks"}`, scan.Clean},
		{"data.json", `{"command": "node"}`, scan.Clean},
	}
	for _, test := range tests {
		got := scanned(t, test.file, test.content).Verdict
		if got != test.want {
			t.Errorf("%s with %s is %s, want %s", test.file, test.content, got, test.want)
		}
	}
}
