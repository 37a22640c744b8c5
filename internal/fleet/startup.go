package fleet

import (
	"context"
	"runtime/debug"
	"time"

	"github.com/knack/knack/internal/shelf"
)

// Seed is for the start of a gateway. It registers the skills that ship with knack, and those in a
// directory, which may be "". It returns a note for each skill that it changed or did not take.
func (f *Fleet) Seed(ctx context.Context, bundled *shelf.Bundle, dir string) ([]string, error) {
	_, err := f.Registry.Now(ctx)
	if err != nil {
		return nil, err
	}
	err = f.SeedBuiltIns(ctx, bundled, builtAt())
	if err != nil {
		return nil, err
	}
	notes, err := f.DropPrivateFiles(ctx)
	if err != nil || dir == "" {
		return notes, err
	}

	skipped, err := f.SeedDir(ctx, dir)
	return append(notes, skipped...), err
}

// builtAt returns the time of the commit that knack was built from, or the zero time if that is not known.
func builtAt() time.Time {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return time.Time{}
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.time" {
			at, _ := time.Parse(time.RFC3339, setting.Value) // a failure gives the zero time
			return at
		}
	}
	return time.Time{}
}
