package catalog_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/testkit"
)

func found(t *testing.T, view *catalog.View, query string, who catalog.Audience) string {
	t.Helper()
	matches, _, err := view.Search(t.Context(), query, who, 10)
	testkit.Must(t, err)
	var names []string
	for _, m := range matches {
		names = append(names, m.Name)
	}
	return strings.Join(names, " ")
}

func TestWhatASearchFinds(t *testing.T) {
	files := testkit.Files{
		"project/ship/SKILL.md":   testkit.Skill("ship", "Publish a version") + "Run goreleaser.",
		"private/ship/SKILL.md":   testkit.Skill("ship", "The shadowed zeppelin"),
		"private/secret/SKILL.md": testkit.Skill("secret", "Wipe the warehouse", "user_only: true"),
		"private/hinted/SKILL.md": testkit.Skill("hinted", "Does things",
			"When_To_Use: on a pager alert", "metadata: {tags: [oncall]}"),
	}
	for name, description := range map[string]string{
		"ship-ship": "Ship, ship and ship a ship", "do-it": "Anything", "theme": "Colours",
		"c": "Letters", "cpp": "Modern C++", "deploy-kubernetes": "Roll out",
		"facturación": "Genera facturas electrónicas", "courriel": "Rédiger des réponses élégantes",
		"otchet": "Создание ежемесячных отчётов", "fanyi": "把中文文档翻译成英文", "gijiroku": "会議の議事録を作成する",
	} {
		files["private/"+name+"/SKILL.md"] = testkit.Skill(name, description)
	}
	view, _ := stack(t, files)
	for query, want := range map[string]string{
		"ship": "ship ship-ship", "/SHIP": "ship ship-ship", "Do it": "do-it", "kube": "deploy-kubernetes",
		"c++": "cpp", "goreleaser": "ship", "pager": "hinted", "oncall": "hinted",
		"FACTURACION": "facturación", "generar una factura electronica": "facturación",
		"rediger une lettre elegante": "courriel",
		"ежемесячный ОТЧЕТ":           "otchet", "请帮我翻译这个文件": "fanyi",
		"译": "fanyi", "議事録を書いてください": "gijiroku",
		"zeppelin": "", "warehouse": "", "secret": "", "xyzzy": "", "": "", "the": "",
		`" OR * NEAR( \x00`: "", "してください": "",
		strings.Repeat("goreleaser ", 100_000): "ship",
	} {
		if got := found(t, view, query, catalog.Model); got != want {
			t.Errorf("%.40q finds %q, want %q", query, got, want)
		}
	}
	if got := found(t, view, "warehouse", catalog.Person); got != "secret" {
		t.Errorf("a person finds %q", got)
	}
}

func TestPagesOfASearch(t *testing.T) {
	files := testkit.Files{}
	for i := range 130 {
		files[fmt.Sprintf("private/s%d.md", i)] = "common" + strings.Repeat(" filler", i%9)
	}
	view, _ := stack(t, files)
	seen := map[string]int{}
	for cursor, pages := "", 0; pages == 0 || cursor != ""; pages++ {
		page, total, next, err := view.SearchPage(t.Context(), "common", cursor, 40)
		if err != nil || total != 130 || pages > 3 {
			t.Fatal(total, pages, err)
		}
		for _, s := range page {
			seen[s.Name]++
		}
		cursor = next
	}
	if len(seen) != 130 {
		t.Errorf("saw %v", seen)
	}
	_, _, _, err := view.SearchPage(t.Context(), "common", "nonsense", 40)
	testkit.WantError(t, err, "cursor")
}
