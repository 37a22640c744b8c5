package cli

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/text"
)

var update = flag.Bool("update", false, "rewrite docs/reference.md from the commands")

const referencePath = "../../docs/reference.md"

const referenceIntro = `# Command reference

<!-- Generated from the commands. To change it, edit internal/cli and run: go test ./internal/cli -update -->

This page has the same text as ` + "`knack COMMAND --help`" + `, for every command.
`

func TestTheReferenceMatchesTheCommands(t *testing.T) {
	want := renderReference(newRoot(&session{output: &output{}}))
	if *update {
		testkit.Must(t, os.WriteFile(referencePath, []byte(want), 0o644))
	}

	got, err := os.ReadFile(referencePath)
	testkit.Must(t, err)
	if text.Unix(string(got)) != want {
		t.Error("docs/reference.md is out of date; run: go test ./internal/cli -update")
	}
}

func renderReference(root *cobra.Command) string {
	var page strings.Builder
	page.WriteString(referenceIntro)

	for _, group := range root.Groups() {
		fmt.Fprintf(&page, "\n**%s**\n\n", strings.TrimSuffix(group.Title, ":"))
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				fmt.Fprintf(&page, "- [`%s`](#knack-%[1]s): %s\n", cmd.Name(), cmd.Short)
			}
		}
	}

	page.WriteString("\n## Global flags\n\nEvery command takes these flags.\n")
	renderFlags(&page, root.PersistentFlags())
	for _, cmd := range root.Commands() {
		walk(cmd, func(cmd *cobra.Command) { renderCommand(&page, cmd) })
	}
	return page.String()
}

func renderCommand(page *strings.Builder, cmd *cobra.Command) {
	heading := "##"
	if cmd.Parent() != cmd.Root() {
		heading = "###"
	}
	fmt.Fprintf(page, "\n%s %s\n\n%s.\n", heading, cmd.CommandPath(), cmd.Short)
	fmt.Fprintf(page, "\n```text\n%s\n```\n", cmd.UseLine())

	if cmd.Long != "" {
		renderDescription(page, cmd.Long)
	}
	if len(cmd.Aliases) > 0 {
		fmt.Fprintf(page, "\nAliases: `%s`\n", strings.Join(cmd.Aliases, "`, `"))
	}
	renderFlags(page, cmd.LocalFlags())

	// A command with subcommands borrows their examples, which their own sections show.
	if !cmd.HasSubCommands() {
		lines := strings.ReplaceAll("\n"+examplesOf(cmd), "\n  ", "\n")
		fmt.Fprintf(page, "\nExamples:\n\n```sh%s\n```\n", lines)
	}
}

// quotedCommand matches a command in help text, such as 'knack undo'.
var quotedCommand = regexp.MustCompile(`'((?:knack|npx|gh) [^']+)'`)

// markdown turns a piece of help text into Markdown.
func markdown(help string) string {
	escaped := strings.NewReplacer("<", `\<`, "*", `\*`, "|", `\|`).Replace(help)
	return quotedCommand.ReplaceAllString(escaped, "`$1`")
}

func renderDescription(page *strings.Builder, long string) {
	for paragraph := range strings.SplitSeq(long, "\n\n") {
		if strings.HasPrefix(paragraph, "  ") {
			fmt.Fprintf(page, "\n```text\n%s\n```\n", paragraph)
		} else {
			fmt.Fprintf(page, "\n%s\n", markdown(paragraph))
		}
	}
}

func renderFlags(page *strings.Builder, flags *pflag.FlagSet) {
	if !flags.HasFlags() {
		return
	}

	page.WriteString("\n| Flag | Meaning |\n|---|---|\n")
	flags.VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		name := strings.TrimSpace("--" + f.Name + " " + value)
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		usage = markdown(usage)
		if !slices.Contains([]string{"", "0", "false", "[]"}, f.DefValue) {
			usage += " (default: `" + f.DefValue + "`)"
		}
		fmt.Fprintf(page, "| `%s` | %s |\n", name, usage)
	})
}

func TestHelpUsesNoInternalWords(t *testing.T) {
	internal := regexp.MustCompile(`(?i)\b(shelf|shelves|gate|strangers?)\b`)
	if found := internal.FindAllString(renderReference(newRoot(&session{output: &output{}})), -1); found != nil {
		t.Errorf("the help says %q", found)
	}
}
