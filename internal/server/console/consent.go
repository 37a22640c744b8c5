package console

import (
	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/format/autorun"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/scan"
)

// consentLabel returns the words on a button that takes a skill. The digest in the button's form is
// also the person's yes to the skill's triggers, so the label must say that it allows them.
func consentLabel(verb string, triggers []autorun.Trigger) string {
	switch len(triggers) {
	case 0:
		return verb
	case 1:
		return verb + ", and allow the command above to run"
	}
	return verb + ", and allow the " + text.Number(len(triggers)) + " commands above to run"
}

// yesClass returns the CSS class of a button that takes a skill. Only a clean scan earns the inviting one.
func yesClass(verdict scan.Verdict) string {
	switch verdict {
	case scan.Clean:
		return "primary"
	case scan.Danger:
		return "danger"
	}
	return ""
}

// isDanger reports whether a scan, which may be nil, has found danger.
func isDanger(report *scan.Report) bool { return report != nil && report.Verdict == scan.Danger }

var triggerKinds = map[autorun.Kind]string{
	autorun.Hook:       "Hook",
	autorun.Command:    "Command that runs when the skill is loaded",
	autorun.MCPServer:  "MCP server",
	autorun.LSPServer:  "Language server",
	autorun.Monitor:    "Background monitor",
	autorun.Unreadable: "Configuration that knack cannot read",
}

// triggerKind names a kind of trigger for a person.
func triggerKind(kind autorun.Kind) string {
	if name, ok := triggerKinds[kind]; ok {
		return name
	}
	return string(kind)
}

// waiverLabel returns the label of the box with which a person accepts the verdict that blocks a
// save. It returns "" if nothing blocks the save, or if this person may not accept the verdict.
func waiverLabel(checked *author.Saved, admin bool) string {
	switch {
	case checked == nil || !checked.Blocked:
		return ""
	case checked.Scan.Verdict != scan.Danger:
		return "I trust the files that were not scanned"
	case admin:
		return "The findings are harmless"
	}
	return ""
}

// explainBlocked says why the scan kept a save from being made, and what this person can do about it.
func explainBlocked(verdict scan.Verdict, admin bool) string {
	const prefix = "Nothing was saved, since the scan's verdict is "
	switch {
	case verdict != scan.Danger:
		return prefix + "incomplete. If you trust the files that it could not read, tick the box above Save."
	case admin:
		return prefix + "danger. Rewrite what it found, or if that is harmless, tick the box above Save."
	}
	return prefix + "danger. Rewrite what it found, or ask an admin to save the skill."
}
