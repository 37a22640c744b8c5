package skill_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/knack/knack/skill"
)

func ExampleOpen() {
	const document = `---
name: Read PDF
description: Use when: a PDF arrives
---
Run pdftotext.
`
	fsys := fstest.MapFS{"read-pdf/SKILL.md": {Data: []byte(document)}}

	s, err := skill.Open(fsys, "read-pdf")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.Name, "|", s.Description)
	for _, f := range s.Validate().Errors {
		fmt.Printf("line %d, %s: %s\n", f.Line, f.Rule, f.Remedy)
	}
	// Output:
	// read-pdf | Use when: a PDF arrives
	// line 2, name-format: write "name: read-pdf"
	// line 3, header-yaml: put the value in double quotes
}
