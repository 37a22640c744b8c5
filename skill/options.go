package skill

import "cmp"

// Limits bound the work that one skill can cause. A zero field is its default.
type Limits struct {
	FileBytes   int64 // one file that is read whole, the document included: 2 MiB
	HeaderBytes int64 // the header: 64 KiB
	SkillBytes  int64 // all files together: 256 MiB
	Files       int   // the number of files: 50,000
}

// DefaultLimits returns the limits that apply unless others are given.
func DefaultLimits() Limits {
	return Limits{FileBytes: 2 << 20, HeaderBytes: 64 << 10, SkillBytes: 256 << 20, Files: 50_000}
}

// An Option changes how a skill is read.
type Option func(*origin)

// WithLimits replaces the default limits.
func WithLimits(l Limits) Option {
	return func(o *origin) {
		defaults := DefaultLimits()
		o.limits = Limits{
			FileBytes:   cmp.Or(l.FileBytes, defaults.FileBytes),
			HeaderBytes: cmp.Or(l.HeaderBytes, defaults.HeaderBytes),
			SkillBytes:  cmp.Or(l.SkillBytes, defaults.SkillBytes),
			Files:       cmp.Or(l.Files, defaults.Files),
		}
	}
}

// WithFolderName names the skill's folder, for a skill that is opened as ".".
func WithFolderName(name string) Option {
	return func(o *origin) { o.folder = name }
}

// apply sets the defaults, and then the options.
func (o *origin) apply(opts []Option) {
	o.limits = DefaultLimits()
	for _, opt := range opts {
		opt(o)
	}
}
