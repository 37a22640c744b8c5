package cli

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/knack/knack/scan"
)

// verdictSpan colours a scan's verdict or a finding's severity.
func verdictSpan[T scan.Verdict | scan.Severity](verdict T) span {
	word := string(verdict)
	switch word {
	case "clean":
		return green(word)
	case "caution", "incomplete":
		return yellow(word)
	case "danger":
		return red(word)
	default:
		return dim(word)
	}
}

// inFolder shows a skill's files as paths below its name.
func inFolder(name string) func(file string) string {
	return func(file string) string { return filepath.Join(name, file) }
}

// printScanOf prints the findings in a skill that was written, unless the scan was clean or not needed.
func printScanOf(out *output, name string, report *scan.Report) {
	if report != nil && report.Verdict != scan.Clean {
		printScanFindings(out, report, inFolder(name))
	}
}

func printScanFindings(out *output, report *scan.Report, locate func(file string) string) {
	for _, finding := range report.Findings {
		where := fmt.Sprintf("  %s:%d: ", out.short(locate(finding.File)), finding.Line)
		out.line(plain(where), verdictSpan(finding.Severity), plain(": "+finding.Message), dim(" ["+finding.Rule+"]"))
		out.line(plain("      " + finding.Excerpt))
		if finding.Note != "" {
			out.line(dim("      (" + finding.Note + ")"))
		}
	}
	for _, skipped := range report.Uninspected {
		where := "  " + out.short(locate(skipped.File)) + ": "
		out.line(plain(where), yellow("not inspected"), plain(": "+skipped.Reason))
	}
}

// printCapabilities lists what a skill uses, such as hosts and variables. Long lists are cut unless whole is set.
func printCapabilities(out *output, capabilities scan.Capabilities, whole bool) {
	const shown = 12
	for label, names := range capabilities.All() {
		list := strings.Join(names, ", ")
		if !whole && len(names) > shown {
			list = fmt.Sprintf("%s, and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
		}
		out.line(dim("  "+pad(label, len("variables"))), plain(list))
	}
}
