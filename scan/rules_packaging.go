package scan

// packagingRules are about files and not their text. The walk of a folder or an archive reports them.
func packagingRules() []*rule {
	return []*rule{innerLink, outerLink, archiveEscape, gitFolder}
}

var innerLink = &rule{Rule: Rule{
	ID:       "link",
	Severity: SeverityInfo,
	Why:      "A link leads to another of the skill's files.",
}}

var outerLink = &rule{Rule: Rule{
	ID:       "link-outside",
	Severity: SeverityCaution,
	Why:      "A link leads out of the skill. It was not followed.",
}}

var archiveEscape = &rule{Rule: Rule{
	ID:       "archive-escape",
	Severity: SeverityDanger,
	Why:      "Unpacking the archive would write outside its folder.",
}}

var gitFolder = &rule{Rule: Rule{
	ID:       "git-folder",
	Severity: SeverityInfo,
	Why:      "A clone's index and objects are never installed, and were not scanned.",
}}
