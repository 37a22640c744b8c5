package knack_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/knack/knack"
	"github.com/knack/knack/internal/testkit"
)

func TestSlashCommands(t *testing.T) {
	dir := testkit.Dir(t, testkit.Files{
		"weather.md":  testkit.Skill("weather", "W") + "Look up $ARGUMENTS[1] of $ARGUMENTS for $1.",
		"help.md":     "H",
		"read-pdf.md": "R",
		"deploy.md":   testkit.Skill("deploy", "D", "user_only: true", "slash: ship"),
		"aside.md":    testkit.Skill("aside", "A", "slash: weather"),
		"inner.md":    testkit.Skill("inner", "I", "user-invocable: false"),
		"payroll.md":  "P",
	})
	agent := open(t, "default", knack.WithDir(dir))
	host := knack.Host{
		Reserved: []string{"/help"},
		Bot:      "OurBot",
		Allowed:  func(name string) bool { return name != "payroll" },
	}

	for message, want := range map[string]string{
		`/weather it's "New York" now`: "Look up New York of",
		`/weather 'a b' "c`:            `Look up "c of`,
		"/weather Oslo $ARGUMENTS":     "Look up $ARGUMENTS of Oslo $ARGUMENTS for $1.",
		" /Weather@ourbot\nOslo":       "Look up  of Oslo",
		"/skill weather a b":           "Look up b of a b",
		"/read_pdf a.pdf":              "The user's input: a.pdf",

		"/ship":          "# Skill: deploy",
		"/skill help":    "# Skill: help",
		"/skill aside":   "# Skill: aside",
		"/skill":         "name a skill",
		"/skill inner":   "no skill named",
		"/skill payroll": "no skill named",

		"/help":          "none",
		"/weather@other": "none",
		"weather":        "none",
		"/read/pdf":      "none",
		"/":              "none",
		"":               "none",
		"/inner":         "none",
		"/payroll":       "none",
	} {
		got := "none"
		if in, err := agent.Resolve(t.Context(), host, message); err != nil {
			got = err.Error()
		} else if in != nil {
			got = in.Procedure
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %q, want %q", message, got, want)
		}
	}
	menu, err := agent.Menu(t.Context(), host)
	testkit.Must(t, err)
	const want = "[{read-pdf read-pdf R} {ship deploy D} {weather weather W}]"
	if got := fmt.Sprint(menu.Commands); got != want || len(menu.Warnings) != 2 || len(menu.ACP()) != 3 {
		t.Error(got, menu.Warnings)
	}
	for _, c := range menu.ACP() {
		if in, err := agent.Resolve(t.Context(), host, "/"+c.Name); in == nil {
			t.Errorf("ACP is offered %s, which does not load: %v", c.Name, err)
		}
	}
}

func TestEveryTelegramCommandResolvesBack(t *testing.T) {
	long := strings.Repeat("a", 32)
	names := []string{long + "-x", long + "-y", "añb", "a-b", "año", "日本", "b-" + long[:29] + "-c"}
	for i := range 120 {
		names = append(names, fmt.Sprint("s", i))
	}
	files := testkit.Files{}
	for i, name := range names {
		files[fmt.Sprint(i, ".md")] = testkit.Skill(name, name+" "+strings.Repeat("long ", 100))
	}
	agent := open(t, "default", knack.WithDir(testkit.Dir(t, files)))
	host := knack.Host{Reserved: []string{"start"}}
	menu, err := agent.Menu(t.Context(), host)
	testkit.Must(t, err)
	if len(menu.Telegram()) != 99 {
		t.Errorf("%d commands", len(menu.Telegram()))
	}

	legalCommand := regexp.MustCompile(`^[a-z0-9_]{1,32}$`)
	for _, c := range menu.Telegram() {
		in, err := agent.Resolve(t.Context(), host, "/"+c.Command)
		legal := legalCommand.MatchString(c.Command) && len([]rune(c.Description)) <= 256
		if err != nil || in == nil || !legal || !strings.HasPrefix(c.Description, in.Skill+" ") {
			t.Errorf("%.60v gives %.60v, %v", c, in, err)
		}
	}
}
