package cli

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/skill"
)

type packOptions struct {
	session *session
	skill   string // a path or a name
	file    string
}

func newPack(s *session) *cobra.Command {
	opts := &packOptions{session: s}
	cmd := &cobra.Command{
		Use:   "pack PATH|NAME",
		Short: "Pack a skill into an archive",
		Long: `Write a tar.gz with SKILL.md at its top. If the output's name ends in .zip or .skill,
write a zip with the skill in a folder. The same files always give the same bytes.

Environment files, node_modules and files that git ignores are left out. A credential in
any other file stops the command.`,
		Args:              arity(1, 1),
		ValidArgsFunction: s.completeNames,
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.skill = args[0]
			return runPack(ctx, opts)
		}),
	}
	cmd.Flags().StringVarP(&opts.file, "output", "o", "", "write this `FILE`, instead of NAME.tar.gz")
	return s.readsSkills(cmd)
}

type packReport struct {
	Name          string       `json:"name"`
	Path          string       `json:"path"`
	Digest        skill.Digest `json:"digest"`
	ArchiveDigest skill.Digest `json:"archiveDigest"` // for a well-known index

	LeftBehind []private.Omission `json:"leftBehind,omitempty"`
}

func runPack(ctx context.Context, opts *packOptions) error {
	s := opts.session
	a, err := s.open()
	if err != nil {
		return err
	}
	targets, err := s.findTargets(ctx, opts.skill)
	if err != nil {
		return err
	}
	if len(targets) > 1 {
		return fmt.Errorf("%s is a collection; give one of its skills", opts.skill)
	}
	target := targets[0]
	opened, err := target.Open()
	if err != nil {
		return fmt.Errorf("%s: %w", target.Path, err)
	}

	path := cmp.Or(opts.file, opened.Name+".tar.gz")
	files, omitted, err := target.Files(path, a.Limits())
	if err != nil {
		return err
	}
	data, err := encodeArchive(files, opened.Name, path)
	if err != nil {
		return err
	}
	if err := replaceArchive(path, data); err != nil {
		return err
	}

	report := packReport{
		Name:          opened.Name,
		Path:          path,
		Digest:        files.Digest(),
		ArchiveDigest: sha256.Sum256(data),
		LeftBehind:    omitted,
	}
	return printResult(s.output, report, func(out *output, report packReport) {
		out.linef("Wrote %s (%s)", report.Path, report.ArchiveDigest)
		printLeftBehind(out, report.LeftBehind)
	})
}

// encodeArchive packs a skill in the format that the extension of path asks for.
func encodeArchive(files *tree.Tree, name, path string) ([]byte, error) {
	var buf bytes.Buffer
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".zip" || ext == ".skill" {
		err := files.WriteZip(&buf, name)
		return buf.Bytes(), err
	}

	compressor := gzip.NewWriter(&buf)
	if err := files.WriteTar(compressor); err != nil {
		return nil, err
	}
	err := compressor.Close()
	return buf.Bytes(), err
}

// replaceArchive writes data to path, unless that would overwrite something other than an archive.
func replaceArchive(path string, data []byte) error {
	old, _ := disk.ReadFile(path, 1<<30) // the file need not exist
	if len(old) > 0 && !tree.IsArchive(old) {
		return fmt.Errorf("%s exists, and is no archive; choose another name with --output", path)
	}
	return disk.Replace(path, old, data, 0o644)
}
