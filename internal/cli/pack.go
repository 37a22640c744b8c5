package cli

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/skill"
)

func newPack(s *session) *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "pack PATH|NAME",
		Short: "Write a skill as an archive",
		Long: `Write a tar.gz with SKILL.md at its top, or a zip with it in a folder if the output
ends in .zip or .skill. The same files always give the same bytes.

Environment files, node_modules and what git ignores stay behind. A credential in any other
file stops the command.`,
		Args:              arity(1, 1),
		ValidArgsFunction: s.completeNames,
		RunE:              s.run(func(ctx context.Context, args []string) error { return runPack(ctx, s, args[0], out) }),
	}
	cmd.Flags().StringVarP(&out, "output", "o", "", "write this `FILE`, and not NAME.tar.gz")
	return s.readsSkills(cmd)
}

type packed struct {
	Name          string       `json:"name"`
	Path          string       `json:"path"`
	Digest        skill.Digest `json:"digest"`
	ArchiveDigest skill.Digest `json:"archiveDigest"` // for a well-known index

	LeftBehind []private.Omission `json:"leftBehind,omitempty"`
}

func runPack(ctx context.Context, s *session, arg, out string) error {
	a, err := s.open()
	if err != nil {
		return err
	}
	targets, err := s.target(ctx, arg)
	if err != nil {
		return err
	}
	if len(targets) > 1 {
		return fmt.Errorf("%s is a collection; give one of its skills", arg)
	}
	opened, err := targets[0].Open()
	if err != nil {
		return fmt.Errorf("%s: %w", targets[0].Path, err)
	}

	out = cmp.Or(out, opened.Name+".tar.gz")
	files, omitted, err := targets[0].Files(out, a.Limits())
	if err != nil {
		return err
	}
	data, err := archive(files, opened.Name, out)
	if err != nil {
		return err
	}

	old, _ := disk.ReadFile(out, 1<<30) // it need not exist
	if len(old) > 0 && !tree.IsArchive(old) {
		return fmt.Errorf("%s is there, and is no archive; choose another name with --output", out)
	}
	err = disk.Replace(out, old, data, 0o644)
	if err != nil {
		return err
	}

	result := packed{
		Name:          opened.Name,
		Path:          out,
		Digest:        files.Digest(),
		ArchiveDigest: sha256.Sum256(data),
		LeftBehind:    omitted,
	}
	if s.json {
		return printJSON(s.output, result)
	}
	s.linef("Wrote %s (%s)", out, result.ArchiveDigest)
	s.printLeftBehind(omitted)
	return nil
}

func archive(files *tree.Tree, name, out string) ([]byte, error) {
	var buf bytes.Buffer
	if ext := strings.ToLower(filepath.Ext(out)); ext == ".zip" || ext == ".skill" {
		err := files.WriteZip(&buf, name)
		return buf.Bytes(), err
	}
	w := gzip.NewWriter(&buf)
	err := errors.Join(files.WriteTar(w), w.Close())
	return buf.Bytes(), err
}
