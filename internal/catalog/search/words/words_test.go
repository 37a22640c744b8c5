package words

import (
	"slices"
	"strings"
	"testing"
)

func split(s string) []Term { return NewSplitter().Append(nil, s) }

func TestSpellingsThatAgree(t *testing.T) {
	for _, same := range [][]string{
		{"deploy", "DEPLOYING", "Deployed", "ｄｅｐｌｏｙ"},
		{"migración", "MIGRACION", "migracio\u0301n"},
		{"factura", "facturas", "facturar"},
		{"déployer", "deployer", "Déployez"},
		{"configurar", "configuración", "configuraciones"},
		{"journal", "journaux"},
		{"réseau", "réseaux"},
		{"Straße", "STRASSE"},
		{"отчёт", "ОТЧЕТЫ", "отчетов"},
		{"новый", "новыи\u0306", "новые"},
		{"read_pdf", "read-pdf", "Read the PDF!", "read\x00pdf", "read \xff pdf"},
		{"ﾃﾞｰﾀ", "データ", "データを"},
		{"翻訳", "翻訳する", "翻訳してください"},
	} {
		for _, other := range same[1:] {
			if a, b := split(same[0]), split(other); len(a) == 0 || !slices.Equal(a, b) {
				t.Errorf("%q gives %v and %q gives %v", same[0], a, other, b)
			}
		}
	}
}

func TestWordsThatDiffer(t *testing.T) {
	seen := map[Term]string{}
	for word := range strings.FieldsSeq("c c++ c# f# go r ai data date java scala scale 图 图片") {
		terms := split(word)
		if len(terms) != 1 || seen[terms[0]] != "" {
			t.Fatalf("%q gives %v; so far %v", word, terms, seen)
		}
		seen[terms[0]] = word
	}
}

func TestTextWithoutTerms(t *testing.T) {
	for _, s := range []string{"", "the of and", "de la", "и в", "*** ()", "🙂", strings.Repeat("a1", 40)} {
		if terms := split(s); len(terms) > 0 {
			t.Errorf("%q gives %v", s, terms)
		}
	}
}
