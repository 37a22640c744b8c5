package install

import (
	"context"
	"maps"
	"slices"

	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
)

// planAll plans for the skills that were asked for, side by side, and then for their companions.
// Verb is what the progress calls that.
func (m *Manager) planAll(ctx context.Context, d *openShelf, verb string, asked []*member, opts Options) []*Outcome {
	outcomes := make([]*Outcome, len(asked))
	for i, mem := range asked {
		outcomes[i] = &Outcome{}
		mem.outcome = outcomes[i]
		d.company.enter(mem)
	}
	count := m.counter(verb, len(asked))
	parallel.Each(len(asked), func(i int) {
		count(asked[i].name)
		d.run(asked[i])
	})
	return m.accompany(ctx, d, outcomes, opts)
}

// run fills in a member's outcome afresh.
func (d *openShelf) run(mem *member) {
	isCompanion := mem.outcome.isCompanion
	*mem.outcome = *d.outcome(mem.name)
	mem.outcome.isCompanion = isCompanion
	if err := mem.plan(mem.outcome); err != nil {
		mem.outcome.fail(Failed, err)
	}
}

// needs returns the skills that the outcome's skill links to or requires, once it is committed.
func (o *Outcome) needs() []string {
	if o.record == nil {
		return nil
	}
	return o.record.Needs
}

// accompany plans what the skills of some outcomes need, and returns the outcomes with those of their companions.
func (m *Manager) accompany(ctx context.Context, d *openShelf, asked []*Outcome, opts Options) []*Outcome {
	if !slices.ContainsFunc(asked, func(o *Outcome) bool { return len(o.needs()) > 0 }) {
		return asked
	}
	d.lockCompany()() // from here on there is one goroutine

	all := slices.Clone(asked)
	for ctx.Err() == nil {
		for i := 0; i < len(all); i++ { // it grows
			for _, name := range all[i].needs() {
				if added := m.planCompanion(ctx, d, all[i], name, opts); added != nil {
					all = append(all, added)
				}
			}
		}
		if !d.avoidUnusable(all, opts) {
			break
		}
	}

	wanted := wantedBy(all, func(*Outcome) bool { return true })
	all = slices.DeleteFunc(all, func(o *Outcome) bool { return !wanted[o] })
	noteCycles(all)
	d.bindFingerprints(all, opts)
	return all
}

// planCompanion plans for a skill that a user needs, and returns its outcome. It returns nil if the skill has one
// already, or is as the user needs it.
func (m *Manager) planCompanion(ctx context.Context, d *openShelf, user *Outcome, name string, opts Options) *Outcome {
	mem := d.company.byName[name]
	if mem == nil || mem.outcome != nil {
		return nil
	}

	opts = opts.forCompanion()
	clients := m.clientsFor(d, mem)
	if mem.known == nil || !slices.Equal(clients, mem.known.Clients) {
		opts.Clients = append([]string{noClients}, clients...)
	}
	pick := mem.pick
	pick.indirect = true
	pick.As = name

	isLacking := !d.hasNow(name, user.linksInto[name]...)
	switch {
	case mem.known == nil:
		mem.plan = func(o *Outcome) error { return m.planInstall(ctx, d, mem.pick, opts, o) }
	case !d.hasSkill(name):
		mem.plan = func(o *Outcome) error { return m.planReturning(ctx, d, true, opts, o) }
	case mem.known.Indirect && pick.Skill != nil && pick.Source.Spec.Ref != mem.spec.Ref && d.isOnlyUser(user, name):
		mem.plan = func(o *Outcome) error { return m.planInstall(ctx, d, pick, opts, o) }
	case isLacking, mem.known.Indirect && !opts.Only:
		mem.plan = func(o *Outcome) error { return m.planLatest(ctx, d, false, opts, o) }
	case opts.Clients != nil:
		mem.plan = func(o *Outcome) error { return m.planReturning(ctx, d, false, opts, o) }
	default:
		return nil
	}

	mem.outcome = &Outcome{isCompanion: true}
	d.run(mem)
	if mem.known != nil && !isLacking {
		m.skipIfRejected(ctx, mem.outcome)
	}
	return mem.outcome
}

// planReturning plans for an installed companion to get more clients, and with replace its recorded files.
func (m *Manager) planReturning(ctx context.Context, d *openShelf, replace bool, opts Options, o *Outcome) error {
	old, err := d.reader.Read(o.Name, o.Name, d.lock)
	if err != nil {
		return err
	}
	o.Status = Current
	o.record = d.inForce(old.Origin)
	return m.planRestore(ctx, d, old, replace, opts, o)
}

// skipIfRejected leaves a companion at its version if a person has turned the new one down.
func (m *Manager) skipIfRejected(ctx context.Context, o *Outcome) {
	rejected, err := m.Store.Declined(ctx, m.Agent)
	if err == nil && o.Status != Current && slices.Contains(rejected[o.Name], o.Digest) {
		o.skip()
		o.isCompanion = true
	}
}

// forCompanion drops the choices that were made for one skill. A yes that names only that skill's digest
// was given without seeing what comes along.
func (opts Options) forCompanion() Options {
	isUnseen := opts.Expect != "" && opts.Fingerprint == ""
	return Options{
		Force:        opts.Force && !isUnseen,
		Prefer:       opts.Prefer,
		DryRun:       opts.DryRun,
		Only:         opts.Only,
		Fingerprints: opts.Fingerprints,
		AcceptSigner: opts.AcceptSigner,
		readOnly:     opts.readOnly,
		unseen:       isUnseen,
	}
}

// clientsFor returns a member's own clients with those of its users, in whose folders their paths must work too.
func (m *Manager) clientsFor(d *openShelf, mem *member) []string {
	var clients []string
	if mem.known != nil {
		clients = slices.Clone(mem.known.Clients)
	}
	for _, other := range d.company.byName {
		if other.outcome != nil && slices.Contains(other.outcome.needs(), mem.name) {
			clients = append(clients, other.outcome.record.Clients...)
		}
	}
	slices.Sort(clients)
	return slices.Compact(clients)
}

// isOnlyUser reports whether no installed skill that this command leaves alone needs a name.
func (d *openShelf) isOnlyUser(user *Outcome, name string) bool {
	for _, other := range d.company.byName {
		isAnother := other.name != user.Name && other.known != nil && !other.known.Indirect
		if isAnother && slices.Contains(other.known.Needs, name) {
			return false
		}
	}
	return true
}

// avoidUnusable plans again for each skill that links into one which will not be there, so that it gets copies.
// It reports whether it did.
func (d *openShelf) avoidUnusable(all []*Outcome, opts Options) bool {
	found := map[string]bool{}
	for _, user := range all {
		for name, paths := range user.linksInto {
			mem := d.company.byName[name]
			if mem.unusable == nil {
				mem.unusable = d.whyUnusable(mem, paths, opts)
				found[name] = mem.unusable != nil
			}
		}
	}

	again := false
	for _, user := range all {
		for name, paths := range user.linksInto {
			if found[name] && !d.hasNow(name, paths...) {
				d.run(d.company.byName[user.Name])
				again = true
				break
			}
		}
	}
	return again
}

// whyUnusable returns why a member will not have some paths, or nil. A link alone is no reason to ask a person
// to accept a skill's danger, or what it runs by itself.
func (d *openShelf) whyUnusable(mem *member, paths []string, opts Options) error {
	o := mem.outcome
	switch {
	case o != nil && o.Error != "":
		return o.Err()
	case !d.willHave(mem.name, paths...):
		return fault.Conflictf("the installed one lacks a file")
	case o == nil || len(o.checked) == 0:
		return nil
	}

	checked := o.checked[len(o.checked)-1]
	isNewcomer := o.isCompanion && mem.known == nil
	switch {
	case checked.Blocked() && (isNewcomer || o.Scan.Verdict == scan.Danger && !opts.Force):
		return fault.Blockedf("the scan's verdict on it is %s", o.Scan.Verdict)
	case checked.NeedsYes() && isNewcomer:
		return fault.Blockedf("a client would run part of it without asking")
	}
	return nil
}

// wantedBy returns the outcomes that were asked for, and the companions that are needed by those which count.
func wantedBy(all []*Outcome, counts func(*Outcome) bool) map[*Outcome]bool {
	companions := map[string]*Outcome{}
	wanted := map[*Outcome]bool{}
	var queue []*Outcome
	for _, o := range all {
		if o.isCompanion {
			companions[o.Name] = o
		} else {
			wanted[o] = true
			queue = append(queue, o)
		}
	}

	for ; len(queue) > 0; queue = queue[1:] {
		if !counts(queue[0]) {
			continue
		}
		for _, name := range queue[0].needs() {
			if o := companions[name]; o != nil && !wanted[o] {
				wanted[o] = true
				queue = append(queue, o)
			}
		}
	}
	return wanted
}

// bindFingerprints makes the fingerprint of each skill that was asked for cover the skills that it cannot do without,
// so that a yes to one is a yes to exactly all.
func (d *openShelf) bindFingerprints(all []*Outcome, opts Options) {
	own := map[string]string{}
	for _, o := range all {
		own[o.Name] = o.Fingerprint
	}

	for _, o := range all {
		if o.isCompanion {
			continue
		}
		for _, other := range d.awaitedBy(o) {
			o.Fingerprint = fingerprint(o.Fingerprint, other.Name, own[other.Name])
			if other.isCompanion {
				o.along = append(o.along, other)
				o.Brings = append(o.Brings, other.Name)
			}
		}
		if opts.Fingerprint != "" && o.record != nil && o.Fingerprint != opts.Fingerprint {
			o.fail(Failed, ErrChanged)
		}
	}

	for _, user := range all {
		for _, name := range user.needs() {
			if mem := d.company.byName[name]; mem != nil && mem.outcome != nil && mem.outcome.isCompanion {
				mem.outcome.NeededBy = append(mem.outcome.NeededBy, user.Name)
			}
		}
	}
}

// awaitedBy returns the outcomes that must be committed for a skill to have all that it needs.
func (d *openShelf) awaitedBy(o *Outcome) []*Outcome {
	seen := map[*Outcome]bool{o: true}
	found := []*Outcome{o}
	for i := 0; i < len(found); i++ { // it grows
		user := found[i]
		for _, name := range user.needs() {
			mem := d.company.byName[name]
			if mem == nil || mem.outcome == nil || seen[mem.outcome] || d.hasNow(name, user.linksInto[name]...) {
				continue
			}
			seen[mem.outcome] = true
			found = append(found, mem.outcome)
		}
	}
	return found[1:]
}

// Along returns the outcomes of the skills that Brings names.
func (o *Outcome) Along() []*Outcome { return o.along }

// IsCompanion reports whether the outcome is in a report only because another skill needs this one, or needed it.
func (o *Outcome) IsCompanion() bool { return o.isCompanion }

// settleCompany follows the gate's refusals through: a skill is refused with one that it requires, and no companion
// comes without a skill that needs it. It returns the outcomes that are left to report.
func (d *openShelf) settleCompany(all []*Outcome, opts Options) []*Outcome {
	// A preview shows what would come along if its refusal were overruled.
	counts := func(o *Outcome) bool { return o.Error == "" || opts.DryRun && o.Status == Refused }
	reported := wantedBy(all, counts)

	for refused := true; refused; {
		refused = false
		for _, o := range all {
			if o.Error == "" && d.refuseIfLacking(o) {
				refused = true
			}
		}
	}
	for _, o := range all {
		for _, name := range slices.Sorted(maps.Keys(o.linksInto)) {
			if o.Error == "" && !d.willHave(name, o.linksInto[name]...) {
				o.warnf("its links to %s will not work, since that skill was refused", name)
			}
		}
	}

	wanted := wantedBy(all, counts)
	return slices.DeleteFunc(all, func(o *Outcome) bool { return !wanted[o] && (!reported[o] || o.Error == "") })
}

func (d *openShelf) refuseIfLacking(o *Outcome) bool {
	for _, name := range o.requires {
		if !d.willHave(name) {
			lacking := fault.Blockedf("it requires the skill %s, which could not be installed", name)
			o.fail(Refused, fault.Hintf(lacking, "to install it alone, use --no-deps"))
			return true
		}
	}
	return false
}
