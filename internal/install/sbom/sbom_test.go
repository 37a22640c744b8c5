package sbom

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/testkit"
)

var packageURLs = []struct {
	origin Provenance
	want   string
}{
	{
		Provenance{Kind: source.Git, Source: "https://github.com/Acme/Tools.git", Commit: "abc", Path: "skills/deploy"},
		"pkg:github/acme/tools@abc#skills/deploy",
	},
	{Provenance{Kind: source.Git, Source: "git@github.com:acme/tools", Commit: "abc"}, "pkg:github/acme/tools@abc"},
	{
		Provenance{Kind: source.Git, Source: "https://git.example.invalid/a/b", Commit: "abc", Path: "."},
		"pkg:generic/deploy@abc?vcs_url=git%2Bhttps:%2F%2Fgit.example.invalid%2Fa%2Fb",
	},
	{
		Provenance{Kind: source.URL, Source: "https://example.invalid/my skills.zip"},
		"pkg:generic/deploy?download_url=https:%2F%2Fexample.invalid%2Fmy%2520skills.zip",
	},
	{Provenance{Kind: source.Path, Source: "../my skills", Patch: "my app/knack-patches/deploy.patch"}, "pkg:generic/deploy"},
	{Provenance{Kind: source.Hub, Source: "@acme/deploy", Commit: "1.2.0"}, "pkg:generic/deploy@1.2.0"},
}

func TestPackageURLs(t *testing.T) {
	for _, c := range packageURLs {
		if got := (ListedSkill{Name: "deploy", Origin: &c.origin}).packageURL(); got != c.want {
			t.Errorf("%s: got %s, want %s", c.origin.Source, got, c.want)
		}
	}
}

func everyKindOfSkill() Inventory {
	inventory := Inventory{Subject: "app", Skills: []ListedSkill{{Name: "ours", Path: ".agents/skills/ours"}}}
	for i, c := range packageURLs {
		inventory.Skills = append(inventory.Skills, ListedSkill{
			Name:    "deploy",
			Path:    ".agents/skills/deploy" + strings.Repeat("x", i),
			License: "See LICENSE.txt",
			Digest:  "sha256:" + strings.Repeat("a", 64),
			Status:  "current",
			Origin:  &c.origin,
			Needs:   []string{"ours", "absent"},
		})
	}
	return inventory
}

func written(t *testing.T, inventory Inventory) string {
	t.Helper()
	document, err := Encode(inventory, "1.0.0")
	testkit.Must(t, err)
	return string(document)
}

// officialSchema compiles the copy of CycloneDX's schema that its Go module carries.
func officialSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/CycloneDX/cyclonedx-go").Output()
	testkit.Must(t, err)

	const site = "http://cyclonedx.org/schema/"
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	for name, file := range map[string]string{
		"bom-1.6.schema.json":  "bom-1.6.schema.json",
		"spdx.schema.json":     "spdx.schema.json",
		"jsf-0.82.schema.json": "jsf-0.82.schemax.json",
	} {
		data, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), "schema", file))
		testkit.Must(t, err)
		parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		testkit.Must(t, err)
		testkit.Must(t, compiler.AddResource(site+name, parsed))
	}

	schema, err := compiler.Compile(site + "bom-1.6.schema.json")
	testkit.Must(t, err)
	return schema
}

func TestTheDocumentPassesItsSchema(t *testing.T) {
	schema := officialSchema(t)
	validate := func(document string) error {
		parsed, err := jsonschema.UnmarshalJSON(strings.NewReader(document))
		testkit.Must(t, err)
		return schema.Validate(parsed)
	}

	full := written(t, everyKindOfSkill())
	testkit.Must(t, validate(full))
	testkit.Must(t, validate(written(t, Inventory{Subject: "empty"})))
	if validate(strings.ReplaceAll(full, `"library"`, `"skill"`)) == nil {
		t.Error("the schema accepts a type that CycloneDX does not have")
	}
}

func TestTheDocumentDependsOnlyOnTheSkills(t *testing.T) {
	inventory := everyKindOfSkill()
	first := written(t, inventory)
	slices.Reverse(inventory.Skills)

	if written(t, inventory) != first {
		t.Error("another order of the same skills gives another document")
	}
	if strings.Contains(first, "absent") {
		t.Error("the document refers to a skill that it does not list")
	}
}
