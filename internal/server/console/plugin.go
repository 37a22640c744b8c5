package console

import (
	"net/http"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/format/autorun"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/scan"
)

// A pluginPreview is a dry run of installing a plugin's skills as a set.
type pluginPreview struct {
	Name         string
	Source       string // as it was typed, or "" for a tap's plugin
	NotInstalled []string
	Skills       []memberPreview
	Changes      int               // how many of them would be installed or updated
	SelfRunning  []autorun.Trigger // of those
	IsClean      bool              // the scan finds nothing in any of those
	State        state

	HasBadSignature bool // any of those has
}

// A memberPreview is one skill of a pluginPreview.
type memberPreview struct {
	*api.Fetched
	Word    string // that chooses only this skill, or "" for one that comes along
	Summary string
	Problem string
}

func (r *request) installSet(name, source string, request api.InstallSkillsRequest) (api.Outcomes, error) {
	request.Global = true
	request.Skills = []string{install.WholePlugin(name)}
	request.Source = source
	return call(r, api.InstallSkills, api.InstallSkillsInput{Scoped: r.scope(), Body: request})
}

// tryPlugin makes a dry run of installing a plugin.
func (r *request) tryPlugin(name, source string) (pluginPreview, error) {
	var request api.InstallSkillsRequest
	request.DryRun = true
	result, err := r.installSet(name, source, request)
	if err != nil {
		return pluginPreview{}, err
	}

	p := pluginPreview{Name: name, Source: source, IsClean: true}
	for _, o := range result.Skills {
		if o.Path == "" {
			return p, o.Err() // the plugin itself could not be had
		}
		member := memberPreview{
			Fetched: &api.Fetched{Outcome: o, Executables: o.NewFiles().Executables()},
			Word:    o.Word(),
			Summary: describeStatus(o.Status),
		}
		member.Problem = r.problemOf(member.Fetched)
		p.Skills = append(p.Skills, member)
		p.NotInstalled = append(p.NotInstalled, o.NotInstalled...)
		if o.Error == "" && o.Fingerprint != "" && (o.Status != install.Current || o.Scan != nil) {
			p.Changes++
			p.IsClean = p.IsClean && o.Scan != nil && o.Scan.Verdict == scan.Clean
			p.SelfRunning = append(p.SelfRunning, o.SelfRunning...)
			p.HasBadSignature = p.HasBadSignature || o.SignatureNeedsYes
		}
		shown := member.Summary + ", checksum " + shortDigest(o.Fingerprint)
		p.State = append(p.State, fact{Label: o.Name, Value: shown})
	}
	return p, nil
}

func (r *request) keepPluginPreview(p pluginPreview) (outcome, error) {
	return keep(r, r.Base+"install/plugins", p)
}

func showPluginPreview(r *request) error {
	p, err := kept[pluginPreview](r)
	if err != nil {
		return err
	}
	return show(r, view{Template: "plugin", Title: "Install", Section: sectionInstall}, p)
}

// installPlugin installs what a plugin's preview showed. If that has changed, it leads to a new preview.
func installPlugin(r *request) (outcome, error) {
	name, source := r.field("name"), r.trimmedField("source")
	now, err := r.tryPlugin(name, source)
	if err != nil {
		return outcome{}, nothingChanged(err)
	}
	if stale := r.expect(now.State); stale != nil {
		fresh, err := r.keepPluginPreview(now)
		fresh.Notice = r.refusal(stale).Notice
		fresh.Status = http.StatusConflict
		return fresh, err
	}

	// The page has shown all that could be asked about, and the fingerprints hold the yes to that.
	request := api.InstallSkillsRequest{Fingerprints: map[string]string{}}
	request.Yes = true
	for _, member := range now.Skills {
		request.Fingerprints[member.Name] = member.Fingerprint
	}
	result, err := r.installSet(name, source, request)
	if err == nil {
		err = result.Err()
	}
	if err != nil {
		return outcome{}, err
	}

	var history int64
	var problems []string
	installed := 0
	for _, o := range result.Skills {
		history = max(history, o.History)
		problems = append(problems, linkProblems(&api.Fetched{Outcome: o})...)
		if o.Error == "" {
			installed++
		} else {
			problems = append(problems, o.Name+" is not installed: "+r.describe(o.Err()))
		}
	}
	n := r.undoable("The plugin "+name+" is installed, with "+text.Count(installed, "skill")+".", history)
	n.Warnings = problems
	return outcome{To: r.Base + "install", Notice: n}, nil
}
