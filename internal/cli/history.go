package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/text"
)

type historyOptions struct {
	backend
	request api.HistoryInput
}

func newHistory(s *session) *cobra.Command {
	opts := &historyOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:               "history [NAME]",
		Short:             "List the changes to skills, assignments and settings, newest first",
		Args:              arity(0, 1),
		ValidArgsFunction: s.completeNames,
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.request.Name = optionalArg(args)
			return runHistory(ctx, opts)
		}),
	}
	cmd.Flags().BoolVarP(&opts.request.All, "all", "a", false, "include other projects and agents")
	cmd.Flags().BoolVar(&opts.request.Files, "files", false, "leave out changes to assignments and settings")
	addPagingFlags(cmd, &opts.request.Paging, "changes")
	return cmd
}

func runHistory(ctx context.Context, opts *historyOptions) error {
	in := opts.request
	in.Scoped = opts.scope()
	return show(ctx, opts.backend, api.History, in, opts.printHistory)
}

func (opts *historyOptions) printHistory(out *output, entries []api.Entry) {
	if len(entries) == 0 {
		what := "nothing"
		if opts.request.Name != "" {
			what = "no skill of that name"
		}
		out.note("knack has changed " + what + " here; --all covers other projects and agents")
	}

	for _, entry := range entries {
		details := "by " + entry.Actor
		if entry.Shelf != "" {
			details = out.short(entry.Shelf) + ", " + details
		}
		if entry.Source != "" {
			details += ", from " + out.short(entry.Source)
		}
		if entry.Commit != "" {
			details += fmt.Sprintf(" at %.12s", entry.Commit)
		}
		if entry.UndoneBy != 0 {
			details += fmt.Sprintf(", undone by %d", entry.UndoneBy)
		}
		out.line(
			bold(fmt.Sprintf("%4d  ", entry.ID)),
			dim(localMinute(entry.Time)+"  "),
			plain(summarize(entry)),
			dim("  "+details),
		)
	}
}

// summarize describes a history entry in a few words, such as "install deploy, release".
func summarize(entry api.Entry) string {
	var names []string
	for _, change := range entry.Changes {
		// A path in the archive is the other end of a move.
		if !shelf.IsArchived(change.Path) {
			names = append(names, change.Name)
		}
	}

	list := text.Shorten(strings.Join(slices.Compact(names), ", "), 80)
	if len(entry.Changes) == 0 && len(entry.Settings) > 0 {
		list = summarizeSettings(entry)
	} else if entry.Source != "" && entry.SettingCount > 0 {
		list += ", and " + text.Count(entry.SettingCount, "setting")
	}

	action := entry.Action
	if entry.Undoes != 0 {
		action += fmt.Sprintf(" of %d:", entry.Undoes)
	}
	return action + " " + list
}

// summarizeSettings names an entry's first setting with its new value, and counts the others.
func summarizeSettings(entry api.Entry) string {
	first := entry.Settings[0]
	summary := first.Label + ": " + text.Shorten(first.After, 60)
	if entry.SettingCount > 1 {
		summary += ", and " + text.Number(entry.SettingCount-1) + " more"
	}
	return summary
}
