package publish

import (
	"slices"
	"testing"

	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/text/fault"
)

func TestADescriptionThatClientsWouldRefuseIsInvalid(t *testing.T) {
	valid := func() *Description {
		return &Description{Name: "tools", Version: "v1.2.0", Description: "Tools.", Author: Author{Name: "Example"}}
	}
	testkit.Must(t, valid().check())

	for name, spoil := range map[string]func(*Description){
		"a short version":      func(d *Description) { d.Version = "1.2" },
		"a name with capitals": func(d *Description) { d.Name = "Tools" },
		"no description":       func(d *Description) { d.Description = " " },
		"no author":            func(d *Description) { d.Author.Name = "" },
		"a site outside":       func(d *Description) { d.Site = "../site" },
		"a plugin outside":     func(d *Description) { d.Plugins = []Plugin{{Name: "ops", Path: "../ops"}} },
		"two plugins alike":    func(d *Description) { d.Plugins = []Plugin{{Name: "ops"}, {Name: "ops"}} },
	} {
		d := valid()
		spoil(d)
		if err := d.check(); fault.KindOf(err) != fault.Invalid {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestANewVersionChangesNothingElse(t *testing.T) {
	for before, want := range map[string]string{
		"version: 1\npublish:\n  version: 1.0.0 # ours\n": "version: 1\npublish:\n  version: 2.0.0 # ours\n",
		`publish: {name: é-1.0.0, version: "1.0.0"}`:      `publish: {name: é-1.0.0, version: "2.0.0"}`,
	} {
		got, err := withVersion(before, "2.0.0")
		if err != nil || got != want {
			t.Errorf("%q: got %q and %v", before, got, err)
		}
	}
}

func TestAnOverlayKeepsWhatTheAuthorWrote(t *testing.T) {
	const old = `{"hooks": "h.json", "name": "old", "skills": ["./gone"], "metadata": {"pluginRoot": "p"}}`
	const want = `{"hooks":"h.json","name":"new","metadata":{"pluginRoot":"p","description":"D","version":"1"},` +
		`"plugins":null}`
	fields := marketplace{Name: "new", Metadata: &marketplaceMetadata{Description: "D", Version: "1"}}

	got, err := overlay([]byte(old), fields, "skills")
	if err != nil || string(got) != want {
		t.Errorf("got %s and %v", got, err)
	}
}

func TestEachFolderWithSkillsIsAPlugin(t *testing.T) {
	var skills []*source.Skill
	for _, path := range []string{"skills/a", "loose", ".claude/skills/b", "plugins/ops/skills/c"} {
		skills = append(skills, &source.Skill{Path: path})
	}

	var got []string
	for _, plugin := range pluginsByFolder("tools", skills) {
		for _, path := range plugin.skillPaths() {
			got = append(got, plugin.Name+" "+path)
		}
	}
	want := []string{"ops ./skills/c", "tools ./skills/a", "tools ./loose", "tools ./.claude/skills/b"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
