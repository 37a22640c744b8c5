package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/install"
)

var errRejectNeedsName = errors.New("name the skills whose updates you mean; 'knack outdated' lists them")

// rejectUpdates turns down the version that each named skill's source has now.
func rejectUpdates(ctx context.Context, opts *updateOptions) error {
	if len(opts.request.Names) == 0 {
		return errRejectNeedsName
	}
	request := api.UpdateSkillsRequest{Placement: opts.where.request(), Names: opts.request.Names, DryRun: true}
	report, err := opts.update(ctx, request)
	if err != nil {
		return err
	}
	for _, o := range report.Skills {
		if o.Status == install.Current || len(o.Changes) == 0 {
			return fmt.Errorf("%s has no update to reject: %s", o.Name, cmp.Or(o.Error, "it is up to date"))
		}
	}

	for _, o := range report.Skills {
		in := api.DeclineInput{NameInput: opts.named(o.Name), Body: api.Consent{Digest: o.Digest}}
		if _, err := call(ctx, opts.backend, api.DeclineUpdate, in); err != nil {
			return err
		}
		opts.out.note(o.Name + ": this version is rejected; --unreject takes that back")
	}
	return printDone(opts.out)
}

func unrejectUpdates(ctx context.Context, opts *updateOptions) error {
	if len(opts.request.Names) == 0 {
		return errRejectNeedsName
	}
	for _, name := range opts.request.Names {
		if _, err := call(ctx, opts.backend, api.ReconsiderUpdate, opts.named(name)); err != nil {
			return err
		}
		opts.out.note(name + ": its updates are offered again")
	}
	return printDone(opts.out)
}

// printDone gives --json its one value, for a command whose notes have said it all.
func printDone(out *output) error {
	if !out.json {
		return nil
	}
	return printJSON(out, api.OK{OK: true})
}
