package scan

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// maxFileBytes is the size of the largest single file that is scanned.
const maxFileBytes = 64 << 20

// A scanner gathers one report from many goroutines, and holds them to the limits.
type scanner struct {
	ctx       context.Context
	maxBytes  int64
	maxFiles  int64
	byteCount atomic.Int64
	fileCount atomic.Int64

	mu           sync.Mutex // guards the fields below
	result       Report
	capabilities capabilitySets
}

func newScanner(ctx context.Context, opts []Option) *scanner {
	allRules() // sets the category of each rule, before any is reported

	defaults := skill.DefaultLimits()
	s := &scanner{
		ctx:      ctx,
		maxBytes: defaults.SkillBytes,
		maxFiles: int64(defaults.Files),
		result:   Report{Findings: []Finding{}, Uninspected: []Uninspected{}, Media: []string{}},
	}
	for _, opt := range opts {
		opt(s)
	}
	return s
}

// addUninspected records that a file, or a part of it, could not be judged.
func (s *scanner) addUninspected(file, reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.Uninspected = append(s.result.Uninspected, Uninspected{File: file, Reason: reason})
}

// addFileFinding records a finding about a file as a whole.
func (s *scanner) addFileFinding(r *rule, file, excerpt string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.Findings = append(s.result.Findings, r.finding(file, 1, spellOut(excerpt)))
}

func (s *scanner) addMedia(file string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.Media = append(s.result.Media, file)
}

// finish returns the report, unless the scan was cut short by its context.
func (s *scanner) finish() (*Report, error) {
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}

	report := s.result
	report.Capabilities = s.capabilities.sorted()
	report.Files = int(s.fileCount.Load())
	report.Bytes = s.byteCount.Load()
	report.sort()
	report.Verdict = report.verdict()
	return &report, nil
}

// admit counts a file against the limits, and reports whether the file is within them.
func (s *scanner) admit(name string, size int64) bool {
	if size > maxFileBytes {
		s.addUninspected(name, "it is over the limit of "+text.Size(maxFileBytes)+" for one file")
		return false
	}

	files := s.fileCount.Add(1)
	bytes := s.byteCount.Add(size)
	if files > s.maxFiles || bytes > s.maxBytes {
		s.addOverLimit()
		return false
	}
	return true
}

// exhausted reports whether the scan has passed its limits or has been cancelled.
func (s *scanner) exhausted() bool {
	return s.fileCount.Load() > s.maxFiles || s.byteCount.Load() > s.maxBytes || s.ctx.Err() != nil
}

func (s *scanner) addOverLimit() {
	reason := fmt.Sprintf("the rest is past the limits of %s and %s (limits.files, limits.skill_bytes)",
		text.Count(int(s.maxFiles), "file"), text.Size(s.maxBytes))
	s.addUninspected(".", reason)
}

// readWithinLimits reads unpacked data, and stops one byte past what the limits
// still allow, so that admit refuses data that is too large.
func (s *scanner) readWithinLimits(r io.Reader) ([]byte, error) {
	left := max(s.maxBytes-s.byteCount.Load(), 0)
	return io.ReadAll(io.LimitReader(r, min(left, maxFileBytes)+1))
}
