package client

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/knack/knack/internal/storage/disk"
)

// ruleTables is Codex's format: a [[skills.config]] table for each mark, with a name or a path, and enabled.
type ruleTables struct{}

var rulesTable = []string{"skills", "config"}

var errInlineRules = errors.New("its skills.config is written inline, and knack edits only [[skills.config]] tables")

func (ruleTables) marks(src string) ([]Mark, error) {
	var doc struct {
		Skills struct {
			Config []struct {
				Name, Path string
				Enabled    bool
			}
		}
	}
	err := toml.Unmarshal([]byte(src), &doc)
	if err != nil {
		return nil, fmt.Errorf("it is not valid TOML (%s)", strings.TrimPrefix(err.Error(), "toml: "))
	}

	marks := make([]Mark, len(doc.Skills.Config))
	for i, rule := range doc.Skills.Config {
		marks[i] = Mark{Name: rule.Name, Value: Off}
		if filepath.IsAbs(rule.Path) {
			marks[i].Path = disk.RealPath(rule.Path)
		}
		if rule.Enabled {
			marks[i].Value = On
		}
	}
	return marks, nil
}

// put adds a table at the end, where it beats any earlier one.
func (f ruleTables) put(src string, mark Mark) (string, error) {
	selector := "name = " + quote(mark.Name)
	if mark.Path != "" {
		selector = "path = " + quote(mark.Path)
	}
	if src != "" {
		src = strings.TrimSuffix(src, "\n") + "\n\n"
	}
	src += fmt.Sprintf("[[skills.config]]\n%s\nenabled = %t\n", selector, mark.Value == On)

	if _, err := f.marks(src); err != nil {
		return "", errInlineRules
	}
	return src, nil
}

func (f ruleTables) takeBack(src string, mark Mark, _ string) (string, error) {
	marks, err := f.marks(src)
	if err != nil {
		return "", err
	}
	tables := statementsByRule(src)

	for i, existing := range slices.Backward(marks) {
		if existing != mark {
			continue
		}
		if len(tables) != len(marks) {
			return "", errInlineRules
		}
		return strings.TrimPrefix(removeStatements(src, tables[i]), leadingBlank(tables[i])), nil
	}
	return src, nil
}

// leadingBlank returns the blank line that would start the file once a table at its very top is gone, or "".
func leadingBlank(table []statement) string {
	if table[0].start == 0 {
		return "\n"
	}
	return ""
}

// statementsByRule returns the statements of each [[skills.config]] table, in order.
func statementsByRule(src string) [][]statement {
	var tables [][]statement
	for _, s := range parseStatements(src) {
		if s.isHeading && slices.Equal(s.path, rulesTable) {
			tables = append(tables, nil)
		}
		if len(tables) > 0 && s.isWithin(rulesTable) {
			tables[len(tables)-1] = append(tables[len(tables)-1], s)
		}
	}
	return tables
}
