//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

// printed returns all that a command prints, whatever its exit status.
func printed(home string, args ...string) string {
	out, _ := command(home, "knack", args...).CombinedOutput()
	return string(out)
}

func TestASkillThatIsNotUnicodeIsExplainedAndLeftAlone(t *testing.T) {
	const path = ".agents/skills/deploy/SKILL.md"
	header := "---\nname: deploy\ndescription: Use when deploying.\n---\n"

	for name, document := range map[string]string{
		"Windows-1250":          "---\nName: deploy\ndescription: Wdro\xbfenie us\xb3ugi\n---\nSteps.\n",
		"GBK far into the body": header + strings.Repeat("A step.\n", 1000) + "\xb2\xbf\xca\xf0\xb7\xfe\xce\xf1\n",
		"UTF-16 without a mark": strings.Join(strings.Split(header+"Steps.\n", ""), "\x00") + "\x00",
	} {
		t.Run(name, func(t *testing.T) {
			home := saving(t, "auto", testkit.Files{path: document})
			for _, line := range []string{"list", "doctor", "why deploy", "show deploy", "validate deploy", "validate --fix deploy"} {
				testkit.WantText(t, printed(home, strings.Fields(line)...), "UTF-8", "iconv")
			}
			if strings.Contains(mustRun(t, home, "index"), "deploy") {
				t.Error("the skill is in the index")
			}

			model := connect(t, nil, home)
			testkit.WantText(t, model.call("load_skill", `{"name":"deploy"}`), "UTF-8", "iconv")
			model.call("save_skill", `{"name":"deploy","old":"deploy","new":"ship"}`)
			model.call("save_skill", `{"name":"deploy","description":"Use when shipping.","body":"Ship it."}`)

			gateway := serve(t, home, nil)
			gateway.admin("GET /api/agents/default/library/deploy", 404, "iconv")
			if read(home, path) != document {
				t.Errorf("the file became %q", read(home, path))
			}
		})
	}
}

func TestAStrayByteHidesNothingAndIsNotLost(t *testing.T) {
	const folder = ".knack/library/deploy/"
	files := testkit.Files{
		folder + "SKILL.md":  "---\nname: deploy\ndescription: Use when deploying.\n---\n\nFirst.\nIt\x92s live.\n",
		folder + "towns.csv": "\xa3\xf3d\x9f\nKrak\xf3w\n",
	}
	home := saving(t, "auto", files)

	testkit.WantText(t, mustRun(t, home, "index"), "Use when deploying.")
	for _, line := range []string{"list --json", "doctor", "why deploy", "show deploy", "validate --fix deploy"} {
		testkit.WantText(t, printed(home, strings.Fields(line)...), "stray byte on line 7")
	}

	model := connect(t, nil, home)
	testkit.WantText(t, model.call("load_skill", `{"name":"deploy"}`), "It\uFFFDs live.")
	testkit.WantText(t, model.call("load_skill", `{"name":"deploy","file":"towns.csv"}`), "not UTF-8")
	testkit.WantText(t, model.call("save_skill", `{"name":"deploy","old":"First","new":"Start"}`), "line 7")
	testkit.WantText(t, model.call("save_skill", `{"name":"deploy","file":"towns.csv","old":"Krak","new":"K"}`), "not UTF-8")

	gateway := serve(t, home, nil)
	save := func(fields string) string {
		version := gateway.detail("default", "deploy").Version
		return fmt.Sprintf(`PUT /api/agents/default/library/deploy {"version":%q,%s}`, version, fields)
	}
	gateway.admin(save(`"description":"Use when shipping."`), 400, "line 7")
	for path, content := range files {
		if read(home, path) != content {
			t.Errorf("%s became %q", path, read(home, path))
		}
	}

	gateway.admin(save(`"body":"It’s live."`), 200)
	testkit.WantText(t, read(home, folder+"SKILL.md"), "It’s live.")
}
