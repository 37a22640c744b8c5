package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/signature"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

type signerOptions struct {
	session *session
	signers []string // files, or signers as a lock has them
}

// addFlag gives verify the flag with which it asks for a signer.
func (opts *signerOptions) addFlag(cmd *cobra.Command) {
	cmd.Long += `

With --signer, say instead whether each skill is exactly what that signer has signed. Give the
PATH of a skill or of a collection, or the NAME of an installed skill. Changed, missing and added
files all fail. A signature says who published a skill, and never that the skill is safe.`
	cmd.Flags().StringArrayVar(&opts.signers, "signer", nil,
		"want a signature by the public key or root certificate in this `PEM` file; repeatable")
}

func (opts *signerOptions) isGiven() bool { return len(opts.signers) > 0 }

func runVerifySigner(ctx context.Context, opts *signerOptions, where placement, args []string) error {
	s := opts.session
	texts, signers, err := opts.read()
	if err != nil {
		return err
	}

	var report api.Outcomes
	var names, paths []string
	for _, arg := range args {
		if isSpelledAsPath(arg) || disk.Exists(arg) {
			paths = append(paths, arg)
		} else {
			names = append(names, arg)
		}
	}
	if len(paths) > 0 && s.flags.Changed("server") && s.server != "" {
		return usagef("a path is on this machine; leave out --server, or give the name of an installed skill")
	}

	if len(names) > 0 || len(paths) == 0 {
		b := s.changer()
		request := api.VerifySignersRequest{Placement: where.request(), Names: names, Signers: texts}
		report, err = call(ctx, b, api.VerifySigners, api.VerifySignersInput{Scoped: b.scope(), Body: request})
		if err != nil {
			return err
		}
		noteIfEmpty(s.output, report)
	}
	for _, path := range paths {
		outcomes, err := verifyPath(ctx, path, signers)
		if err != nil {
			return err
		}
		report.Skills = append(report.Skills, outcomes...)
	}
	return printOutcomes(s.output, report, false)
}

// read returns the text of each signer, and all of them parsed. So a private key is refused before it is sent anywhere.
func (opts *signerOptions) read() (texts []string, signers *signature.Signers, err error) {
	signers = &signature.Signers{}
	for _, given := range opts.signers {
		data := []byte(given)
		if !signature.IsNamed(given) {
			data, err = readPEM(given)
			if err != nil {
				return nil, nil, err
			}
		}
		if err := signers.Add(data); err != nil {
			return nil, nil, fmt.Errorf("cannot use the signer %s: %w", given, err)
		}
		decoded, _ := text.Decode(data) // Add has decoded it too
		texts = append(texts, decoded)
	}
	return texts, signers, nil
}

func verifyPath(ctx context.Context, path string, signers *signature.Signers) ([]*install.Outcome, error) {
	// A signed folder is one skill even if its document has gone, or no longer loads.
	if disk.Exists(filepath.Join(path, signature.FileName)) {
		dir, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		return []*install.Outcome{install.VerifyFolder(filepath.Base(dir), path, signers)}, nil
	}

	targets, err := targetsToSign(ctx, path, shelf.Options{Limits: skill.DefaultLimits()})
	if err != nil {
		return nil, err
	}
	outcomes := make([]*install.Outcome, len(targets))
	parallel.Each(len(targets), func(i int) {
		outcomes[i] = install.VerifyFolder(targets[i].Name, targets[i].Path, signers)
	})
	return outcomes, nil
}

// targetsToSign returns the skills at a path, without a collection's other texts, such as its README.
func targetsToSign(ctx context.Context, path string, opts shelf.Options) ([]author.Target, error) {
	targets, err := targetsAt(ctx, path, opts)
	if err != nil {
		return nil, err
	}
	targets = slices.DeleteFunc(targets, author.Target.IsOtherText)
	if len(targets) == 0 {
		return nil, fmt.Errorf("%s holds no skill; a skill is a folder with a %s", path, layout.Entry)
	}
	return targets, nil
}
