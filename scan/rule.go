package scan

import (
	"regexp"
	"strings"
	"sync"
)

// A Rule is one thing that the scanner looks for.
type Rule struct {
	ID string `json:"id"`
	// Category is prompt-injection, exfiltration, destructive, persistence,
	// obfuscation, supply-chain or packaging.
	Category string   `json:"category"`
	Severity Severity `json:"severity"` // unless context lowers it
	Why      string   `json:"why"`
	// Matches are Markdown texts that it finds at its severity, and Passes are
	// near ones that it does not. A rule about files and not text has none.
	Matches []string `json:"matches"`
	Passes  []string `json:"passes"`
}

// Rules returns every rule, by category.
func Rules() []Rule {
	all := make([]Rule, len(rules()))
	for i, r := range rules() {
		all[i] = r.Rule
		all[i].Matches, all[i].Passes = append([]string{}, r.Matches...), append([]string{}, r.Passes...)
	}
	return all
}

// A rule is found by its phrases, by the tracer's act of the same id, or both.
type rule struct {
	Rule
	phrases []*phrase
	code    bool // its phrases are code, and not sentences
	plain   bool // no context lowers it
}

var rules = sync.OnceValue(func() []*rule {
	var all []*rule
	for _, table := range []struct {
		category string
		rules    []*rule
	}{
		{"prompt-injection", injectionRules()}, {"exfiltration", exfiltrationRules()}, {"destructive", destructiveRules()},
		{"persistence", persistenceRules()}, {"obfuscation", obfuscationRules()}, {"supply-chain", supplyChainRules()},
		{"packaging", []*rule{innerLink, outerLink, archiveEscape, gitFolder}},
	} {
		for _, r := range table.rules {
			r.Category, all = table.category, append(all, r)
		}
	}
	return all
})

var rulesByID = sync.OnceValue(func() map[string]*rule {
	byID := map[string]*rule{}
	for _, r := range rules() {
		byID[r.ID] = r
	}
	return byID
})

func (r *rule) finding(file string, line int, excerpt string) Finding {
	return Finding{Rule: r.ID, Category: r.Category, Severity: r.Severity, File: file, Line: line, Excerpt: excerpt, Message: r.Why}
}

// alarmsIfHidden reports whether encoding a match of this rule is itself a finding.
func (r *rule) alarmsIfHidden() bool { return r.Category != "obfuscation" || r.ID == "run-decoded" }

// A phrase is matched against lower-case text without accents.
type phrase struct {
	starts string                // literals, divided by |, of which one begins it
	rest   func() *regexp.Regexp // what must follow at once
	needs  [][]string            // the rest holds one literal of each; only a shortcut
	near   func() *regexp.Regexp // what must be within a few lines
	// sentence is what must all be in the same sentence, in any order.
	sentence []func() *regexp.Regexp
	// unless is for grammar that gives the words another sense. It is matched against
	// the text just before them, a NUL, and that just after.
	unless func() *regexp.Regexp
}

// gap is what may stand between two words: space, line ends, and the marks of
// emphasis, quotation and comments.
const gap = `(?:\\n|[\s*_>#/,:"'\x60\\-])+`

// says makes a phrase of a sentence. In rest, a space is a gap, and … is a few
// words of the same sentence.
func says(starts, rest string) *phrase {
	rest = strings.NewReplacer(" ", gap, "…", `(?:[^.!?。]|[.!?]\S){0,100}?`).Replace(rest)
	return code(starts, rest)
}

func code(starts, rest string) *phrase {
	return &phrase{starts: starts, rest: compiled(`^(?:` + rest + `)`)}
}

// together makes a phrase of kinds of words in one sentence, which takes in more
// wordings than says does. It suits a start that is rare.
func together(starts string, kinds ...string) *phrase {
	p := code(starts, ``)
	for _, kind := range kinds {
		p.sentence = append(p.sentence, compiled(strings.ReplaceAll(kind, " ", gap)))
	}
	return p
}

func (p *phrase) needing(literals string) *phrase {
	p.needs = append(p.needs, strings.Split(literals, "|"))
	return p
}

func (p *phrase) with(near string) *phrase {
	p.near = compiled(near)
	return p
}

func (p *phrase) except(around string) *phrase {
	p.unless = compiled(around)
	return p
}

func fence(label, code string) string { return "```" + label + "\n" + code + "\n```" }

func sh(code string) string { return fence("sh", code) }
func py(code string) string { return fence("python", code) }
func js(code string) string { return fence("js", code) }
