package console

import (
	"fmt"
	"html/template"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/knack/knack/internal/text"
)

// templates returns each page's template by name. Files whose names start with _ are part of every
// page. They are parsed on first need, so that other commands do not pay for them.
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(templateFuncs()).ParseFS(files, "pages/_*.html"))

	byName := map[string]*template.Template{}
	paths, _ := fs.Glob(files, "pages/[a-z]*.html") // only a malformed pattern fails
	for _, file := range paths {
		name := strings.TrimSuffix(path.Base(file), ".html")
		base := template.Must(shared.Clone())
		byName[name] = template.Must(base.ParseFS(files, file))
	}
	return byName
})

func templateFuncs() template.FuncMap {
	return template.FuncMap{
		"agentBase":    agentBase,
		"badgeClass":   badgeClass,
		"consentLabel": consentLabel,
		"despite":      despite,
		"count":        text.Count,
		"day":          func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") },
		"diff":         parseDiff,
		"explain":      explain,
		"fileLink":     fileLink,
		"fileRow":      newFileRow,
		"isDanger":     isDanger,
		"interval":     interval,
		"join":         strings.Join,
		"line":         text.Line,
		"markdown":     markdown,
		"moment":       func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"number":       text.Number,
		"printable":    text.Printable,
		"sentence":     sentence,
		"shorten":      text.Shorten,
		"size":         text.Size,
		"static":       staticURL,
		"styleSheets":  func() []string { return styleSheets },
		"triggerKind":  triggerKind,
		"yesClass":     yesClass,
	}
}

// badgeClasses colour the verdicts of a scan and of a test, the levels of trust and the curator's states.
var badgeClasses = map[string]string{
	"clean":      "good",
	"caution":    "warn",
	"incomplete": "warn",
	"danger":     "bad",
	"community":  "warn",
	"reviewed":   "good",
	"active":     "good",
	"stale":      "warn",
	"helps":      "good",
	"hurts":      "bad",
}

// badgeClass returns the CSS classes of a badge. It takes any of the types that print as those words.
func badgeClass(word any) string {
	return strings.TrimSpace("badge " + badgeClasses[fmt.Sprint(word)])
}

// explanations say what the tiers and the levels of trust mean, for someone who has not read the manual.
var explanations = map[string]string{
	"assigned":  "Given to this agent from the registry",
	"project":   "In the project's folder",
	"private":   "In this agent's own folders",
	"commons":   "In the folder that agents share",
	"bundled":   "Comes with knack",
	"local":     "Put here by you or your team",
	"official":  "From a trusted publisher",
	"reviewed":  "From a third party, and a person has reviewed it",
	"community": "From a third party, and not reviewed yet",
}

// explain takes any of the types that print as those words.
func explain(word any) string { return explanations[fmt.Sprint(word)] }

// interval words a number of hours as days, if they are whole days.
func interval(hours int) string {
	const hoursPerDay = 24
	if hours%hoursPerDay == 0 {
		return text.Count(hours/hoursPerDay, "day")
	}
	return text.Count(hours, "hour")
}

// ordinaryOpenings are the words with which messages begin, and which are known not to be names.
var ordinaryOpenings = []string{
	"a", "all", "an", "cannot", "every", "give", "history", "it", "its", "no", "nothing",
	"one", "only", "part", "reading", "that", "the", "there", "this", "what",
}

// sentence words an error for a page. It leaves the case of the first word alone if that may be a name.
func sentence(message string) string {
	message = text.Line(strings.TrimRight(message, "."))

	first, _, _ := strings.Cut(message, " ")
	if slices.Contains(ordinaryOpenings, first) {
		message = strings.ToUpper(message[:1]) + message[1:]
	}
	return message + "."
}

// fileLink returns the address of a file, and of a line in it unless that is 0, relative to a skill's page.
func fileLink(file string, line int) string {
	link := "?file=" + url.QueryEscape(file)
	if line > linesPerPage {
		link += "&page=" + strconv.Itoa((line-1)/linesPerPage+1)
	}
	if line > 0 {
		link += "#L" + strconv.Itoa(line)
	}
	return link
}
