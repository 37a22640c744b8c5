package source

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate/policy"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A Fetcher fetches sources. It is safe for concurrent use.
type Fetcher struct {
	// Cache is the folder in which remote repositories are kept.
	Cache string
	// Hub is the URL of the hub that resolves @handle/name.
	Hub    string
	Limits skill.Limits
	// Stall is how long a server may send nothing before the fetch fails.
	Stall time.Duration
	// Guard restricts fetching to public addresses. It is nil for sources that a person names.
	Guard *Guard
	// GuardElsewhere restricts the addresses on other hosts that a source names itself, such as those of
	// its submodules. It is for an agent's fetch of a source that a person named.
	GuardElsewhere *Guard
	// Policies limit which sources are contacted.
	Policies policy.Set
	// Interactive lets git ask for a password.
	Interactive bool
	// Progress, if set, receives status messages during a long fetch.
	Progress func(message string)
}

// Fetch returns the source that a spec names. A source with no skill is [ErrEmpty].
func (f *Fetcher) Fetch(ctx context.Context, spec Spec) (*Source, error) {
	f.reportProgress("Fetching " + Redact(spec.String()))
	source, err := f.fetch(ctx, spec)
	if err != nil {
		return nil, fetchFailure(ctx, spec, err)
	}
	if source.IsEmpty() {
		return nil, fetchFailure(ctx, spec, cmp.Or(source.SubmoduleFailure(), ErrEmpty))
	}
	return source, source.narrow()
}

// narrow leaves a source with the one skill that its spec names, if the spec names one.
func (s *Source) narrow() error {
	if s.Spec.Only == "" {
		return nil
	}
	named, err := s.Find(s.Spec.Only)
	if err != nil {
		return err
	}
	s.Skills = []*Skill{named}
	s.LeftOut, s.Plugins = nil, nil
	s.Spec.Only = ""
	return nil
}

// Read returns the skill at a path on this machine, as it would be installed.
func (f *Fetcher) Read(ctx context.Context, path string) (*tree.Tree, error) {
	source, err := f.Fetch(ctx, Spec{Kind: Path, Location: path})
	if err != nil {
		return nil, err
	}

	if root := source.At("."); root != nil {
		return root.Load(ctx)
	}
	return nil, fault.Invalidf("%s is a collection; give one of its skills", path)
}

// fetch is Fetch, except that its errors may show credentials and its result may have no skill.
func (f *Fetcher) fetch(ctx context.Context, spec Spec) (*Source, error) {
	if err := f.checkAllowed(spec); err != nil {
		return nil, err
	}

	switch spec.Kind {
	case WellKnown:
		return f.fetchIndex(ctx, spec)
	case Hub:
		return f.fetchHubPackage(ctx, spec)
	case site:
		return f.fetchSite(ctx, spec)
	}

	files, err := f.open(ctx, &spec)
	if err != nil {
		return nil, err
	}
	f.reportProgress("Reading the skills in " + Redact(spec.String()))
	source, err := f.findSkills(ctx, spec, files)
	if err != nil {
		return nil, err
	}
	source.Submodules = files.unreadSubmodules(spec.Path)
	return source, nil
}

// following returns the fetcher for an address that the source at another address names.
func (f *Fetcher) following(from, to string) *Fetcher {
	if f.GuardElsewhere == nil || hostOf(from) == hostOf(to) {
		return f
	}
	guarded := *f
	guarded.Guard = f.GuardElsewhere
	return &guarded
}

// checkAllowed refuses a spec that is malformed or against a policy, or whose protocol the guard cannot check.
func (f *Fetcher) checkAllowed(spec Spec) error {
	if err := spec.Check(); err != nil {
		return err
	}
	if f.Guard != nil && spec.Kind != Hub && !strings.HasPrefix(spec.Location, "http") {
		return fault.Invalidf("an agent may name only public http and https sources%s", unlessAllowed)
	}
	return f.Policies.CheckFetch(spec.Address())
}

func (f *Fetcher) reportProgress(message string) {
	if f.Progress != nil {
		f.Progress(message)
	}
}

// A stallTimer cancels a context when a server has sent nothing for too long.
type stallTimer struct {
	timer  *time.Timer
	limit  time.Duration
	cancel context.CancelCauseFunc
}

// watchStall returns a context that is cancelled unless the timer is reset within f.Stall. The
// caller must stop the timer.
func (f *Fetcher) watchStall(ctx context.Context) (context.Context, *stallTimer) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(f.Stall, func() {
		cancel(fmt.Errorf("the server sent nothing for %v; try again, or raise install.stall_seconds", f.Stall))
	})
	return ctx, &stallTimer{timer: timer, limit: f.Stall, cancel: cancel}
}

func (s *stallTimer) reset() {
	s.timer.Reset(s.limit)
}

func (s *stallTimer) stop() {
	s.timer.Stop()
	s.cancel(nil)
}
