package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// runListSource is 'knack install --list'.
func runListSource(ctx context.Context, opts *installOptions, client *api.Client) error {
	args := opts.request.Skills
	if len(args) > 1 || len(args) == 0 && opts.request.Source == "" {
		return fault.Invalidf("--list takes one source, or one plugin")
	}

	var request api.ListSourceRequest
	request.Plugin, request.Source = install.NameAndSource(cmp.Or(args...), opts.request.Source)
	if opts.request.Source != "" {
		request.Plugin, request.Source = cmp.Or(args...), opts.request.Source
	}
	from, err := api.ListSource.Call(ctx, client, api.ListSourceInput{Scoped: opts.scope(), Body: request})
	out := opts.out
	out.endProgress()
	if err != nil {
		return err
	}

	out.warnAll(from.Warnings)
	if out.json {
		return printJSON(out, from)
	}
	printSection(out, "Skills", skillRows(from), printRows)
	printSection(out, "Plugins", pluginRows(from.Plugins), printRows)
	printSection(out, "Left out", leftOutRows(from), printWholeRows)
	if request.Plugin != "" {
		printNotInstalled(out, from.Plugins[0].Name, from.Plugins[0].NotInstalled)
	}
	return nil
}

func printSection(out *output, title string, rows []skillRow, printAll func(*output, []skillRow)) {
	if len(rows) == 0 {
		return
	}
	out.line(bold(fmt.Sprintf("%s (%s)", title, text.Number(len(rows)))))
	for i := range rows {
		rows[i].name = "  " + rows[i].name
	}
	printAll(out, rows)
}

// rowsOfCollection returns a row for each skill, and then for each plugin that is more than one of those skills.
// Each row's name is the word that chooses it.
func rowsOfCollection(from api.Collection) []skillRow {
	isNoChoice := func(p api.AvailablePlugin) bool {
		return !p.MayHaveSkills() || slices.Equal(p.Skills, []string{p.Choice})
	}
	return append(skillRows(from), pluginRows(slices.DeleteFunc(slices.Clone(from.Plugins), isNoChoice))...)
}

func skillRows(from api.Collection) []skillRow {
	rows := make([]skillRow, len(from.Skills))
	for i, offered := range from.Skills {
		rows[i] = skillRow{name: offered.Word(), description: offered.Description}
	}
	return rows
}

func pluginRows(plugins []api.AvailablePlugin) []skillRow {
	rows := make([]skillRow, len(plugins))
	for i, plugin := range plugins {
		marks := []string{"plugin"}
		description := plugin.Description
		switch {
		case plugin.Error != "":
			marks = append(marks, "cannot be installed")
			description = plugin.Error
		case plugin.Elsewhere != "":
			marks = append(marks, "elsewhere")
		case len(plugin.Skills) > 0 || len(plugin.Needs) == 0:
			marks = append(marks, text.Count(len(plugin.Skills), "skill"))
		}
		if len(plugin.Needs) > 0 {
			marks = append(marks, "needs "+text.Count(len(plugin.Needs), "plugin"))
		}
		rows[i] = skillRow{name: plugin.Choice, marks: bracketed(marks), description: description}
	}
	return rows
}

func leftOutRows(from api.Collection) []skillRow {
	rows := make([]skillRow, len(from.LeftOut))
	for i, each := range from.LeftOut {
		rows[i] = skillRow{name: each.Choice, description: each.Why}
	}
	return rows
}

// printChoosing says what an install did not take of its sources and plugins.
func printChoosing(out *output, outcomes []*install.Outcome) {
	for _, o := range outcomes {
		printNotInstalled(out, o.Plugin, o.NotInstalled)
		if o.LeftOut != nil {
			printLeftOut(out, *o.LeftOut)
		}
	}
}

func printNotInstalled(out *output, plugin string, parts []string) {
	if len(parts) > 0 {
		out.line(yellow("Not installed from the plugin "+plugin+": "), plain(strings.Join(parts, "; ")))
	}
}

func printLeftOut(out *output, left install.LeftOut) {
	total := 0
	var reasons, counts []string
	for _, reason := range slices.Sorted(maps.Keys(left.Skills)) {
		total += left.Skills[reason]
		reasons = append(reasons, string(reason)+": "+text.Number(left.Skills[reason]))
	}
	if total > 0 {
		counts = append(counts, text.Count(total, "skill")+" ("+strings.Join(reasons, ", ")+")")
	}
	if left.Plugins > 0 {
		counts = append(counts, text.Count(left.Plugins, "plugin")+" in other sources")
	}
	out.line(yellow("Left out: "), plain(text.List(counts, "and")+". "),
		dim("See which, and why: knack install --list "+text.ShellWord(left.Source)))
}
