package console

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
)

// Each text file of the form has one of each of these fields, in the same order.
const (
	mergedPathField = "merged-path"
	mergedTextField = "merged"
)

type updateConflictPage struct {
	Update  update
	Files   []conflictingFile
	Unsaved string // merges that were typed for files which no longer conflict
}

// A conflictingFile is one file's part of the form that settles an update.
type conflictingFile struct {
	api.FileConflict
	Field  string      // the name of its radio buttons
	Choice tree.Choice // the one that is checked
	Text   *conflict   // nil unless both sides are text
}

// Sides says what each side has, for a file that has no lines to compare.
func (f conflictingFile) Sides() []conflictSide {
	return []conflictSide{
		{Title: "Mine", Content: f.Ours, Absent: "You deleted this file."},
		{Title: "Theirs", Content: f.Theirs, Absent: "The update deletes this file."},
		{Title: "The base", Content: f.Base, Absent: "No earlier version of this file is known."},
	}
}

type conflictSide struct {
	Title   string
	Content *api.FileContent
	Absent  string // what to say if Content is nil
}

// Size returns the file's size in words.
func (s conflictSide) Size() string { return text.Size(int64(len(s.Content.Bytes()))) }

func choiceField(fileIndex int) string { return "take-" + strconv.Itoa(fileIndex) }

// isEditable reports whether a browser can show a conflict, and send its merge back unharmed.
func isEditable(f api.FileConflict) bool { return f.Merged != nil && f.Merged.Binary == nil }

// typedMerges returns the text of each merge in a form, by the path of its file.
func typedMerges(form url.Values) map[string]string {
	merges := map[string]string{}
	texts := form[mergedTextField]
	for i, path := range form[mergedPathField] {
		if i < len(texts) {
			merges[path] = text.Unix(texts[i])
		}
	}
	return merges
}

func (r *request) conflicts() (api.Conflicts, error) {
	to := cmp.Or(r.field("to"), r.param("to"))
	return call(r, api.GetConflicts, api.ConflictsInput{NameInput: r.named(r.skillName()), To: to})
}

func showUpdateConflict(r *request) error {
	conflicts, err := r.conflicts()
	if err != nil {
		return err
	}

	p := updateConflictPage{Update: update{Fetched: conflicts.Update, Problem: r.problemOf(conflicts.Update)}}
	p.Update.To = r.param("to")
	typed := typedMerges(r.Typed)
	isSameConflict := r.Typed.Get("fingerprint") == conflicts.Update.Fingerprint
	for i, found := range conflicts.Files {
		file := conflictingFile{FileConflict: found, Field: choiceField(i)}
		if isEditable(found) {
			file.Choice = tree.TakeContent
			file.Text = textConflict(found)
			if merged, ok := typed[found.Path]; ok {
				file.Text.Merged = merged
				delete(typed, found.Path)
			}
		}
		if isSameConflict {
			file.Choice = tree.Choice(r.Typed.Get(file.Field))
		}
		p.Files = append(p.Files, file)
	}
	p.Unsaved = strings.Join(slices.Sorted(maps.Values(typed)), "\n\n")

	return show(r, view{Template: "update_conflict", Title: "Update " + p.Update.Name, Section: sectionInbox}, p)
}

func textConflict(f api.FileConflict) *conflict {
	c := &conflict{Path: f.Path, Mine: f.Ours.Text, Theirs: f.Theirs.Text, Merged: f.Merged.Text, Overlaps: true}
	if f.Base != nil {
		c.Base = f.Base.Text
	}
	return c
}

// settleUpdate makes an update with the person's choice for each file. It asks first if the result needs a yes.
func settleUpdate(r *request) (outcome, error) {
	conflicts, err := r.conflicts()
	if err != nil {
		return outcome{}, err
	}
	if err := r.expectUpdate(conflicts.Update); err != nil {
		return outcome{}, err
	}

	request := api.UpdateRequest{Consent: api.Consent{Fingerprint: r.field("fingerprint")}}
	request.Resolutions, err = r.postedResolutions(conflicts.Files)
	if err != nil {
		return outcome{}, err
	}
	result, err := r.update(request)
	if err != nil {
		return outcome{}, err
	}
	if result.Scan == nil {
		return outcome{}, nothingChanged(cmp.Or(result.Err(), install.ErrChanged))
	}

	needsYes := result.Error != "" || result.Scan.Verdict != scan.Clean || len(result.SelfRunning) > 0
	needsYes = needsYes || result.HasBadSignature()
	if q := r.questionAboutMerge(result); needsYes && !r.agreed(q) {
		return r.ask(q)
	}
	request.Digest = result.Digest
	request.Force = result.Error != ""
	request.AcceptSigner = result.NewSigner
	settled, err := r.commitUpdate(request, "is updated, and the conflict is settled. History keeps your version.")
	if err != nil {
		return outcome{}, err
	}
	settled.Notice.Saved = r.stampsOfMerges(request.Resolutions)
	return settled, nil
}

// stampsOfMerges names the drafts that some resolutions have used. A merge that was typed and not chosen is kept.
func (r *request) stampsOfMerges(resolutions []api.Resolution) []string {
	paths := r.req.PostForm[mergedPathField]
	stamps := r.req.PostForm[stampField]

	used := []string{} // nil would stand for all
	for _, resolution := range resolutions {
		i := slices.Index(paths, resolution.Path)
		if resolution.Take == tree.TakeContent && i >= 0 && i < len(stamps) {
			used = append(used, stamps[i])
		}
	}
	return used
}

func (r *request) postedResolutions(files []api.FileConflict) ([]api.Resolution, error) {
	merges := typedMerges(r.req.PostForm)

	var all []api.Resolution
	for i, file := range files {
		resolution := api.Resolution{Path: file.Path, Take: tree.Choice(r.field(choiceField(i)))}
		merged, hasMerge := merges[file.Path]
		isMerge := resolution.Take == tree.TakeContent
		canMerge := hasMerge && isEditable(file)
		if resolution.Take == "" || isMerge && !canMerge {
			return nil, fault.Invalidf("nothing was changed; choose what to do with %s", file.Path)
		}

		if isMerge {
			// A browser sends its own line ends, and the file is to keep those that it had.
			content, err := text.EncodeLike(file.Ours.Bytes(), strings.TrimPrefix(merged, "\ufeff"))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file.Path, err)
			}
			resolution.FileContent = api.ContentOf(content)
		}
		all = append(all, resolution)
	}
	return all, nil
}

// questionAboutMerge shows all that a yes to a merged update accepts.
func (r *request) questionAboutMerge(result *api.Fetched) question {
	q := question{
		Title:  "Update " + result.Name + " with this merge?",
		Text:   []string{"The merged skill has been scanned. Read what was found before you go on."},
		Facts:  state{{Label: "Scan", Value: string(result.Scan.Verdict)}},
		Patch:  result.Patch,
		Button: consentLabel(despite("Update anyway", result.HasBadSignature()), result.SelfRunning),
	}
	q.Facts = append(q.Facts, factsOfSignature(result.Signing)...)
	if problem := r.problemOf(result); problem != "" {
		q.Text = append(q.Text, problem)
	}

	for _, f := range result.Scan.Findings {
		finding := fmt.Sprintf("%s: %s %s", f.Severity, f.Message, f.Excerpt)
		q.Facts = append(q.Facts, fact{Label: fmt.Sprintf("%s:%d", f.File, f.Line), Value: finding})
	}
	for _, skipped := range result.Scan.Uninspected {
		q.Facts = append(q.Facts, fact{Label: skipped.File, Value: "Not scanned: " + skipped.Reason})
	}
	for _, trigger := range result.SelfRunning {
		runs := triggerKind(trigger.Kind) + ", in " + trigger.File + ": " + trigger.Detail
		q.Facts = append(q.Facts, fact{Label: "Runs by itself", Value: runs})
	}
	return q
}
