// Package scan looks for plain attacks in a skill: prompt injection, exfiltration
// of secrets, destructive commands, persistence and obfuscation. It executes
// nothing and uses no network.
//
// Every file is inspected by its content, whatever its name, and so are archives
// and encoded text within it. Only a strong combination is [Danger], such as a
// credential store that feeds a network request. Context, such as a warning that
// quotes an attack, lowers a finding by one step and never removes it, and no
// file can switch a rule off. What cannot be inspected makes the verdict
// [Incomplete].
//
// No verdict means "safe". Static rules do not see politely worded harm, most
// human languages, text in images, or whatever a skill fetches later.
//
// Rules improve between releases, so the findings for one input may change.
package scan

import (
	"context"
	"io/fs"
	"path"

	"github.com/knack/knack/skill"
)

// An Option changes a scan.
type Option func(*scanner)

// WithLimits bounds all files together, including those in archives, by the
// SkillBytes and Files of l. A limit of zero keeps its default.
func WithLimits(l skill.Limits) Option {
	return func(s *scanner) {
		if l.SkillBytes != 0 {
			s.maxBytes = l.SkillBytes
		}
		if l.Files != 0 {
			s.maxFiles = int64(l.Files)
		}
	}
}

// FS scans the file or folder at name. Links are reported and not followed. FS
// fails only if name cannot be found or ctx ends.
func FS(ctx context.Context, fsys fs.FS, name string, opts ...Option) (*Report, error) {
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, err
	}

	s := newScanner(ctx, opts)
	if info.IsDir() {
		s.scanFolder(fsys, name)
	} else {
		s.scanFiles(fsys, path.Dir(name), []listedFile{{name: path.Base(name), info: info}})
	}
	return s.finish()
}

// File scans content as a file with the given name, which hints at its language.
// File fails only if ctx ends.
func File(ctx context.Context, name string, content []byte, opts ...Option) (*Report, error) {
	s := newScanner(ctx, opts)
	if s.admit(name, int64(len(content))) {
		s.scanContent(name, content, 0)
	}
	return s.finish()
}
