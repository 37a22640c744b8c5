package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/install/sbom"
)

// runVerifyForSBOM prints the bill of materials also if a check fails, and says on standard error what failed.
func runVerifyForSBOM(ctx context.Context, opts *verifyOptions) error {
	inventory, err := call(ctx, opts.backend, api.TakeInventory, opts.input())
	if err != nil {
		return err
	}
	report := inventory.Verified
	for _, o := range report.Skills {
		printComplaints(opts.out, o)
	}

	document, err := sbom.Encode(inventory.Contents, version())
	if err != nil {
		return err
	}
	err = cmp.Or(report.Err(), printJSON(opts.out, document))
	if err == nil && slices.ContainsFunc(report.Skills, (*install.Outcome).Failed) {
		return errReported
	}
	return err
}
