package cli

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/gate/policy"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/scan"
)

type verifyOptions struct {
	namesOptions
	sarif bool
	sbom  bool
}

func newVerify(s *session) *cobra.Command {
	opts := &verifyOptions{namesOptions: namesOptions{backend: s.changer()}}
	signers := &signerOptions{session: s}
	cmd := &cobra.Command{
		Use:   "verify [NAME...]",
		Short: "Check skills against the lock, the policy and the scan",
		Long: `Compare each installed skill, its signature and its links with what was installed, hold it
to every knack.yaml, and scan the project's skills, also those that are in no lock. It uses no
network, and exits 1 if any check fails.
Without a NAME, also say which of the agent's skills you have edited.`,
		ValidArgsFunction: s.completeNames,
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			if signers.isGiven() {
				return runVerifySigner(ctx, signers, opts.where, args)
			}
			names, err := namesToVerify(args)
			if err != nil {
				return err
			}
			opts.names = names
			return runVerify(ctx, opts)
		}),
	}
	cmd.Flags().BoolVar(&opts.sarif, "sarif", false, "print the failures and the scan's findings as SARIF 2.1.0")
	signers.addFlag(cmd)
	cmd.Flags().BoolVar(&opts.sbom, "sbom", false, "print a bill of materials of the skills, as CycloneDX 1.6")
	cmd.MarkFlagsMutuallyExclusive("sarif", "signer", "sbom")
	return opts.where.addFlags(cmd)
}

// namesToVerify takes "." for the whole working folder, and refuses other folders that cannot be a skill's name.
func namesToVerify(args []string) ([]string, error) {
	if len(args) == 1 && args[0] != "" && filepath.Clean(args[0]) == "." {
		return nil, nil
	}
	for _, arg := range args {
		if clean := filepath.Clean(arg); filepath.Base(clean) != clean && disk.IsDir(arg) {
			return nil, usagef("%s is a folder; give a skill's name, run 'knack verify' in that folder, "+
				"or check its signature with --signer PEM", arg)
		}
	}
	return args, nil
}

func runVerify(ctx context.Context, opts *verifyOptions) error {
	if opts.sarif && opts.out.json {
		return usagef("--sarif cannot go with --json")
	}
	if opts.sbom && opts.out.json {
		return usagef("--sbom cannot go with --json")
	}
	if opts.sbom {
		return runVerifyForSBOM(ctx, opts)
	}

	report, err := call(ctx, opts.backend, api.VerifySkills, opts.input())
	if opts.sarif {
		return opts.printSarif(report, cmp.Or(err, report.Err()))
	}
	if err != nil {
		return err
	}

	if !opts.out.json {
		hidePassingFindings(report)
	}
	noteIfEmpty(opts.out, report)
	return printOutcomes(opts.out, report, false)
}

// hidePassingFindings leaves only the verdict of a scan that failed nothing, so that failures stand out.
func hidePassingFindings(report api.Outcomes) {
	for _, o := range report.Skills {
		if o.Scan != nil && !failsScan(o) {
			o.Scan = &scan.Report{Verdict: o.Scan.Verdict}
		}
	}
}

func failsScan(o *install.Outcome) bool {
	return slices.ContainsFunc(o.Problems, func(p install.CheckFailure) bool {
		return p.Check == install.CheckScan || p.Rule == policy.RuleScan
	})
}

// printSarif prints a log even after a failure that ended the checks, and says on standard error what failed.
func (opts *verifyOptions) printSarif(report api.Outcomes, failure error) error {
	root := ""
	if a := opts.opened(); a != nil {
		root = a.Folders.Root()
	}
	err := printJSON(opts.out, sarifOfVerify(report, failure == nil, root))
	return opts.reportFailures(report, cmp.Or(failure, err))
}

// reportFailures ends a verify whose standard output is a document. It says on standard error what failed, and
// returns the error that gives the exit code.
func (opts *verifyOptions) reportFailures(report api.Outcomes, err error) error {
	for _, o := range report.Skills {
		printComplaints(opts.out, o)
	}
	if err == nil && slices.ContainsFunc(report.Skills, (*install.Outcome).Failed) {
		return errReported
	}
	return err
}
