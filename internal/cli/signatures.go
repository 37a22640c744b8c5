package cli

import (
	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/format/signature"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text"
)

func addAcceptSignerFlag(cmd *cobra.Command, signer *string) {
	const usage = "take a version that the pinned signer has not signed, if its signer has this `FINGERPRINT`, or none"
	cmd.Flags().StringVar(signer, "accept-signer", "", usage)
}

// printSignature says who has signed a skill, and which of its files differ from what was signed.
func printSignature(out *output, o *install.Outcome) {
	const shown = 50
	check := o.Signature
	if check == nil || o.Status == install.Current && check.State == signature.Intact {
		return
	}
	if check.Signer == "" {
		out.line(yellow("  signature "+string(check.State)+": "), plain(check.Reason))
		return
	}

	note := ""
	if !check.Confirmed {
		note = " (not confirmed by a key or certificate of yours)"
	}
	out.line(dim("  signed by: "), plain(check.Signer.Short()), dim(note))

	list := func(how string, files []string) {
		if len(files) > 0 {
			out.line(yellow("  "+how+" since it was signed: "), plain(text.ShortList(files, shown)))
		}
	}
	list("changed", check.Changed)
	list("missing", check.Missing)
	list("added", check.Added)
}
