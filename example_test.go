package knack_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/knack/knack"
	"github.com/knack/knack/skill"
)

func Example() {
	ctx := context.Background()
	lib, err := knack.Open(knack.WithDir("testdata/skills"))
	if err != nil {
		log.Fatal(err)
	}
	agent, err := lib.Agent("default")
	if err != nil {
		log.Fatal(err)
	}
	index, err := agent.Index(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(index)
	// Output:
	// <available_skills>
	// <!-- When a task fits a skill, call load_skill with its name first, then follow it. -->
	// <skill name="cut-a-release">Tag and publish a version. Use when asked to release.</skill>
	// <skill name="read-pdf">Get the text out of a PDF. Use when the user sends one.</skill>
	// </available_skills>
}

func ExampleAgent_Call() {
	lib, err := knack.Open(knack.WithFS(fstest.MapFS{"greet.md": {Data: []byte("Greet the user by name.")}}))
	if err != nil {
		log.Fatal(err)
	}
	agent, err := lib.Agent("default")
	if err != nil {
		log.Fatal(err)
	}
	for _, tool := range agent.Tools() {
		fmt.Println("offer to the model:", tool.Name)
	}
	// The model answers with a call.
	result, err := agent.Call(context.Background(), "load_skill", json.RawMessage(`{"name": "greet"}`))
	if err != nil {
		result.Text = err.Error()
	}
	fmt.Print(result.Text)
	// Output:
	// offer to the model: load_skill
	// offer to the model: list_skills
	// offer to the model: scan_skill
	// # Skill: greet
	//
	// ## Procedure
	//
	// Greet the user by name.
}

func ExampleAgent_Pin() {
	ctx := context.Background()
	refs, err := skill.LoadRefs(ctx, skill.FolderLoader{}, skill.Request{
		Directories: []string{"testdata/skills"},
		DisabledIDs: []string{"cut-a-release"},
	})
	if err != nil {
		log.Fatal(err)
	}
	// The references hold no path, so they can be stored and used anywhere.
	lib, err := knack.Open(knack.WithDir("testdata/skills"), knack.WithBundled())
	if err != nil {
		log.Fatal(err)
	}
	agent, err := lib.Agent("default")
	if err == nil {
		agent, err = agent.Pin(ctx, refs)
	}
	if err != nil {
		log.Fatal(err)
	}
	skills, err := agent.Skills(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(refs, len(skills), skills[0].Name)
	// Output: [repo:read-pdf] 1 read-pdf
}
