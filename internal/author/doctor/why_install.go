package doctor

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text"
)

// explainInstall says which skills brought a skill or need it, and what knack has changed in it.
func (q *inquiry) explainInstall(s *catalog.Skill) {
	const shown = 10

	records := recordsIn(s.Shelf.Path("."))
	record := records[s.Path]
	users := q.usersOf(s, records)
	switch {
	case record != nil && record.Indirect && len(users) > 0:
		message := fmt.Sprintf("it came along with %s, and is removed with the last skill that needs it",
			text.ShortList(users, shown))
		q.add("brought", Info, message, "to keep it for its own sake: knack install "+s.Name)
	case record != nil && record.Indirect:
		q.add("brought", Info, "it came along with a skill that no longer needs it", "knack remove "+s.Name)
	case len(users) > 0:
		q.add("needed", Info, "it is needed by "+text.ShortList(users, shown), "")
	}
	if record == nil {
		return
	}

	for _, membership := range record.Plugins {
		plugin := "the plugin " + text.Line(membership.Plugin)
		if membership.Via != "" {
			plugin = "the plugin " + text.Line(membership.Via) + ", which " + plugin + " needs,"
		}
		q.add("plugin", Info, "it came with "+plugin+" from "+text.Line(membership.Source), "")
	}
	if record.SourceName != "" {
		q.add("adapted", Info, "its source calls it "+text.Line(record.SourceName), "")
	}
	for _, adaptation := range record.Adaptations {
		if adaptation.For == origin.ForPaths {
			copied := text.Count(len(adaptation.Copies), "file")
			q.add("adapted", Info, "knack mended the paths that left its folder, and copied in "+copied, "")
		}
	}
	for _, need := range record.Needs {
		isDeclared := s.Requires != nil && slices.Contains(s.Requires.Skills, need) // explainNeeds tells of those
		if !isDeclared && !q.view.Has(need) {
			message := "it links to the skill " + text.Line(need) + ", which is missing"
			q.add("needs", Warning, message, "knack update "+s.Name)
		}
	}
}

// usersOf returns the skills that link to a skill or require it.
func (q *inquiry) usersOf(s *catalog.Skill, records map[string]*origin.Record) []string {
	var users []string
	for name, record := range records {
		if slices.Contains(record.Needs, s.Path) {
			users = append(users, name)
		}
	}
	for other := range q.view.Visible(catalog.Person) {
		if other.Requires != nil && slices.Contains(other.Requires.Skills, s.Name) {
			users = append(users, other.Name)
		}
	}
	slices.Sort(users)
	return slices.Compact(users)
}

// recordsIn returns the records of a folder's installed skills. A clone has a lock, and no receipts.
func recordsIn(dir string) map[string]*origin.Record {
	records := map[string]*origin.Record{}
	if !filepath.IsAbs(dir) {
		return records // the shelf is no folder
	}

	for _, name := range origin.ReceiptNames(dir) {
		if record, _ := origin.ReadReceipt(dir, name); record != nil { // 'knack doctor' tells of damage
			records[name] = record
		}
	}
	root := filepath.Dir(filepath.Dir(dir))
	if dir == filepath.Join(root, ".agents", "skills") {
		lock, _ := origin.ReadLock(filepath.Join(root, origin.LockName))
		maps.Copy(records, lock)
	}
	return records
}
