package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/format/signature"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/disk"
)

type signOptions struct {
	session      *session
	paths        []string
	key          string
	certificates []string
}

func newSign(s *session) *cobra.Command {
	opts := &signOptions{session: s}
	cmd := &cobra.Command{
		Use:   "sign PATH... --key FILE",
		Short: "Sign skills with your key",
		Long: `Write skill.oms.sig, in the format of OpenSSF Model Signing, into the skill at PATH or into
each skill of a collection. The same key and files always give the same bytes.

Environment files, node_modules and files that git ignores are not signed. To make a key:

  openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out key.pem`,
		Args: arity(1, unlimited),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.paths = args
			return runSign(ctx, opts)
		}),
	}

	flags := cmd.Flags()
	flags.StringVar(&opts.key, "key", "", "sign with the ECDSA private key in this PEM `FILE`, or - for standard input")
	flags.StringArrayVar(&opts.certificates, "certificate", nil,
		"include the key's certificate and its issuers from this PEM `FILE`; repeatable")
	_ = cmd.MarkFlagRequired("key") // fails only for a flag that does not exist
	return cmd
}

func runSign(ctx context.Context, opts *signOptions) error {
	s := opts.session
	a, err := s.open()
	if err != nil {
		return err
	}
	key, err := opts.readKey()
	if err != nil {
		return err
	}

	// Nothing is written until every skill has been signed.
	var all []*author.Signed
	for _, path := range opts.paths {
		targets, err := targetsToSign(ctx, path, shelf.Options{Limits: a.Limits()})
		if err != nil {
			return err
		}
		for _, target := range targets {
			signed, err := target.Sign(key, a.Limits())
			if err != nil {
				return fmt.Errorf("cannot sign %s: %w", target.Path, err)
			}
			all = append(all, signed)
		}
	}
	for _, signed := range all {
		if err := signed.Write(); err != nil {
			return err
		}
	}

	return printResult(s.output, all, func(out *output, all []*author.Signed) {
		for _, signed := range all {
			out.linef("Wrote %s", signed.Path)
			printLeftBehind(out, signed.LeftBehind)
		}
		out.linef("Signer: %s", key.Signer())
	})
}

func (opts *signOptions) readKey() (*signature.Key, error) {
	data, err := readPEM(opts.key)
	if err != nil {
		return nil, err
	}
	key, err := signature.ParseKey(data)
	if err != nil {
		return nil, fmt.Errorf("cannot use the key %s: %w", opts.key, err)
	}
	if len(opts.certificates) == 0 {
		return key, nil
	}

	var files [][]byte
	for _, path := range opts.certificates {
		data, err := readPEM(path)
		if err != nil {
			return nil, err
		}
		files = append(files, data)
	}
	return key.WithChain(time.Now(), files...)
}

// readPEM reads a file of keys or certificates, which may be a pipe, or for "-" standard input.
func readPEM(path string) ([]byte, error) {
	file := os.Stdin
	if path != "-" {
		opened, err := os.Open(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", path, disk.Cause(err))
		}
		defer opened.Close()
		file = opened
	}

	data, err := io.ReadAll(io.LimitReader(file, signature.MaxPEMBytes))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, disk.Cause(err))
	}
	return data, nil
}
