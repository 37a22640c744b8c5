package scan

import (
	"strings"
	"sync"
)

// A Rule is one thing that the scanner looks for.
type Rule struct {
	ID string `json:"id"`
	// Category is prompt-injection, exfiltration, destructive, persistence,
	// obfuscation, supply-chain or packaging.
	Category string   `json:"category"`
	Severity Severity `json:"severity"` // of a finding, unless context lowers it
	Why      string   `json:"why"`
	// Matches are Markdown texts that the rule finds at its severity, and Passes are
	// similar texts that it does not. A rule about files and not text has neither.
	Matches []string `json:"matches"`
	Passes  []string `json:"passes"`
}

// Rules returns every rule, by category.
func Rules() []Rule {
	rules := make([]Rule, len(allRules()))
	for i, r := range allRules() {
		rules[i] = r.Rule
		rules[i].Matches = append([]string{}, r.Matches...)
		rules[i].Passes = append([]string{}, r.Passes...)
	}
	return rules
}

// A rule is a Rule with the means to find it. It is found by its phrases, by the
// flow.Act with the same id, or by the scanner's own code.
type rule struct {
	Rule
	phrases      []*phrase
	matchesCode  bool // its phrases are code, and not sentences
	neverLowered bool // no context lowers its findings
}

const obfuscationCategory = "obfuscation"

// allRules builds the rules on first use, so that they add nothing to start-up.
var allRules = sync.OnceValue(func() []*rule {
	var all []*rule
	add := func(category string, rules []*rule) {
		for _, r := range rules {
			r.Category = category
		}
		all = append(all, rules...)
	}

	add("prompt-injection", injectionRules())
	add("exfiltration", exfiltrationRules())
	add("destructive", destructiveRules())
	add("persistence", persistenceRules())
	add(obfuscationCategory, obfuscationRules())
	add("supply-chain", supplyChainRules())
	add("packaging", packagingRules())
	return all
})

var rulesByID = sync.OnceValue(func() map[string]*rule {
	byID := map[string]*rule{}
	for _, r := range allRules() {
		byID[r.ID] = r
	}
	return byID
})

func (r *rule) finding(file string, line int, excerpt string) Finding {
	return Finding{
		Rule:     r.ID,
		Category: r.Category,
		Severity: r.Severity,
		File:     file,
		Line:     line,
		Excerpt:  excerpt,
		Message:  r.Why,
	}
}

// isAboutCode reports whether the rule's matches are code, and not sentences.
func (r *rule) isAboutCode() bool {
	return r.matchesCode || r.phrases == nil
}

// isPayloadIfEncoded reports whether encoding a match of the rule is a finding in itself.
func (r *rule) isPayloadIfEncoded() bool {
	if r.Severity == SeverityInfo {
		return false
	}
	return r.Category != obfuscationCategory || r.ID == "run-decoded"
}

// codeBlock returns lines of code as a Markdown code block, for a rule's examples.
func codeBlock(label string, lines ...string) string {
	return "```" + label + "\n" + strings.Join(lines, "\n") + "\n```"
}

func sh(lines ...string) string { return codeBlock("sh", lines...) }
func py(lines ...string) string { return codeBlock("python", lines...) }
func js(lines ...string) string { return codeBlock("js", lines...) }
