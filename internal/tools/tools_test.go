package tools

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/internal/tools/script"
)

func everyTool(s *Session) []Tool {
	return append(All(s), manageTool(s.Catalog, nil), runTool(s, script.Runner{}, ""), saver{session: s}.tool())
}

func newSession(t *testing.T, files testkit.Files) *Session {
	t.Helper()
	folder := shelf.NewFolder(testkit.Dir(t, files), shelf.Options{})
	layers := []catalog.Layer{{Shelf: folder, Tier: catalog.Private, Trust: catalog.Local}}
	return &Session{Catalog: catalog.New(layers, catalog.Settings{})}
}

func callTool(t *testing.T, s *Session, name, arguments string) (Result, error) {
	t.Helper()
	all := everyTool(s)
	i := slices.IndexFunc(all, func(tool Tool) bool { return tool.Name == name })
	return all[i].Call(t.Context(), json.RawMessage(arguments))
}

func TestSchemasUseOnlyWhatEveryModelAccepts(t *testing.T) {
	// Decoding into this type refuses any other keyword, and a list of types.
	type plainSchema struct {
		Type        string
		Description string
		Properties  map[string]plainSchema
		Required    []string
		Enum        []string
		Items       *plainSchema
	}

	for _, tool := range everyTool(newSession(t, nil)) {
		var schema plainSchema
		err := decodeStrictly(tool.InputSchema.JSON(), &schema)
		if err != nil || schema.Type != "object" || len(schema.Properties) == 0 {
			t.Errorf("%s has the schema %s: %v", tool.Name, tool.InputSchema.JSON(), err)
		}
	}
}

func TestDescribingAPropertyLeavesTheSharedSchemaAlone(t *testing.T) {
	described := loadSchema().Describe("name", "Another.")
	if described.Properties["name"].Description != "Another." {
		t.Errorf("the copy is %s", described.JSON())
	}
	if loadSchema().Properties["name"].Description == "Another." {
		t.Error("the shared schema has changed")
	}
}

func TestBadCallsAreTheModelsMistake(t *testing.T) {
	s := newSession(t, testkit.Files{"deploy/SKILL.md": testkit.Skill("deploy", "Use when deploying.")})
	tests := []struct {
		tool      string
		arguments string
		want      fault.Kind
	}{
		{LoadSkill, `[]`, fault.Invalid},
		{LoadSkill, `{"name":1}`, fault.Invalid},
		{LoadSkill, `{"name":"deploy","extra":1}`, fault.Invalid},
		{LoadSkill, `{"name":" "}`, fault.Invalid},
		{LoadSkill, `{"name":"absent"}`, fault.NotFound},
		{ListSkills, `{"limit":-1}`, fault.Invalid},
		{ScanSkill, `{}`, fault.Invalid},
		{ScanSkill, `{"name":"deploy","content":"x"}`, fault.Invalid},
		{RunScript, `{}`, fault.Invalid},
		{RunScript, `{"file":"skills/deploy/SKILL.md"}`, fault.Invalid},
		{RunScript, `{"file":"scripts/../../x.sh"}`, fault.Invalid},
		{RunScript, `{"code":"true","save":"../x.sh"}`, fault.Invalid},
		{SaveSkill, `{"name":"deploy","old":"a"}`, fault.Invalid},
		{SaveSkill, `{"name":"deploy","files":[1]}`, fault.Invalid},
	}
	for _, test := range tests {
		_, err := callTool(t, s, test.tool, test.arguments)
		if got := fault.KindOf(err); got != test.want {
			t.Errorf("%s %s gave the kind %v (%v), want %v", test.tool, test.arguments, got, err, test.want)
		}
	}
}

func TestAUserOnlySkillLoadsOnlyWhileAPersonHasItOpen(t *testing.T) {
	s := newSession(t, testkit.Files{"hidden/SKILL.md": "---\nname: hidden\ndescription: D\nuser_only: true\n---\nSteps."})
	loads := func() bool {
		_, err := callTool(t, s, LoadSkill, `{"name":"hidden"}`)
		return err == nil
	}
	view, err := s.Catalog.View(t.Context())
	testkit.Must(t, err)
	started, err := view.Load("hidden", catalog.Person)
	testkit.Must(t, err)

	before := loads()
	s.Open(started)
	during := loads()
	s.Close()
	after := loads()
	if before || !during || after {
		t.Errorf("it loads before: %v, while open: %v, after: %v", before, during, after)
	}
}

func TestFilesMayBeAListOrAnObject(t *testing.T) {
	want := fileList{{Path: "a.sh", Content: "A"}, {Path: "b.sh", Content: "B"}}
	for _, encoded := range []string{
		`{"b.sh":"B","a.sh":"A"}`,
		`[{"path":"a.sh","content":"A"},{"path":"b.sh","content":"B"}]`,
	} {
		var got fileList
		testkit.Must(t, json.Unmarshal([]byte(encoded), &got))
		if !slices.Equal(got, want) {
			t.Errorf("%s gave %v", encoded, got)
		}
	}
}
