package cli

import (
	"cmp"
	"context"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/install/sbom"
)

// runVerifyForSBOM prints the bill of materials also if a check fails, and says on standard error what failed.
func runVerifyForSBOM(ctx context.Context, opts *verifyOptions) error {
	inventory, err := call(ctx, opts.backend, api.TakeInventory, opts.input())
	if err != nil {
		return err
	}

	document, err := sbom.Encode(inventory.Contents, version())
	if err == nil {
		err = printJSON(opts.out, document)
	}
	return opts.reportFailures(inventory.Verified, cmp.Or(inventory.Verified.Err(), err))
}
