package scan

import (
	"strings"
	"sync"

	"github.com/coregx/ahocorasick"
)

// A triggerAction examines the text where a trigger occurs, between two offsets.
type triggerAction func(m *matcher, start, end int)

// A triggerTable holds the triggers: literals that are worth a closer look. One pass
// finds them all, so no regular expression ever reads ordinary text.
type triggerTable struct {
	automaton *ahocorasick.Automaton
	actions   [][]triggerAction // by the automaton's pattern id
}

// triggers builds the table on first use. It is assigned in init, because the actions
// that decode text lead back to it, which Go refuses in an initializer.
var triggers func() *triggerTable

func init() {
	triggers = sync.OnceValue(buildTriggers)
}

func buildTriggers() *triggerTable {
	builder := ahocorasick.NewBuilder()
	var actions [][]triggerAction
	ids := map[string]int{}

	// add registers an action for literals that are divided by |.
	add := func(literals string, action triggerAction) {
		for literal := range strings.SplitSeq(literals, "|") {
			id, seen := ids[literal]
			if !seen {
				id = len(actions)
				ids[literal] = id
				actions = append(actions, nil)
				builder.AddPattern([]byte(literal))
			}
			actions[id] = append(actions[id], action)
		}
	}

	for _, r := range allRules() {
		for _, p := range r.phrases {
			add(p.starts, func(m *matcher, start, end int) { m.matchPhrase(r, p, start, end) })
		}
	}
	add(commandTriggers, (*matcher).matchCommand)
	add(inlineCommandStarts, (*matcher).matchInlineCommand)
	add("://", (*matcher).noteHost)
	add(variableTriggers, (*matcher).noteVariable)
	add(spawnTriggers, (*matcher).noteCommand)
	add(writeTriggers, (*matcher).noteWrite)
	add(escapeTriggers, (*matcher).decodeEscapes)
	add(rot13Triggers, (*matcher).decodeROT13)
	add(reversedTriggers, (*matcher).decodeReversed)

	automaton, err := builder.Build()
	if err != nil {
		panic(err) // the table has an empty literal, which every test would show
	}
	return &triggerTable{automaton: automaton, actions: actions}
}

// A matcher is one pass over the triggers in a layer. It remembers up to which offset
// each kind of search has looked, so that a run of triggers costs no more than a few.
type matcher struct {
	*layer
	mentionedTo   int
	unescapedTo   int
	unscrambledTo int
	searchedTo    map[*phrase]int
	spent         map[*phrase]int // see canAfford
}

// These stand in canAfford for the searches that belong to no phrase.
var (
	commandSearch = new(phrase)
	escapeSearch  = new(phrase)
)

// canAfford charges a costly search to its own budget, which is far above what any real text
// needs. A flood of one trigger then takes little time, and does not blind the other rules.
func (m *matcher) canAfford(search *phrase, cost int) bool {
	const (
		baseBudget   = 2000
		bytesPerUnit = 2000
	)

	m.spent[search] += cost
	if m.spent[search] > baseBudget+len(m.lower)/bytesPerUnit {
		m.GaveUp("it repeats words that the rules look for too often")
		return false
	}
	return true
}

// matchTriggers runs the actions of every trigger in the layer. It reads the text in
// chunks, which bounds the list of hits and lets a cancelled scan stop.
func (l *layer) matchTriggers() {
	const (
		chunkSize = 64 << 10
		overlap   = 64 // longer than any trigger
	)

	table := triggers()
	m := &matcher{layer: l, searchedTo: map[*phrase]int{}, spent: map[*phrase]int{}}
	for from := 0; from < len(l.lower) && l.file.ctx.Err() == nil; from += chunkSize {
		chunk := head(l.lower[from:], chunkSize+overlap)
		for _, hit := range table.automaton.FindAllOverlapping(bytesOf(chunk)) {
			inNextChunk := hit.Start >= chunkSize
			if inNextChunk || isInsideWord(l.lower, from+hit.Start) {
				continue
			}
			for _, action := range table.actions[hit.PatternID] {
				action(m, from+hit.Start, from+hit.End)
			}
		}
	}
}

// isInsideWord reports whether s[i] continues a word. The letter of an escape such as \n does not start one.
func isInsideWord(s string, i int) bool {
	if i == 0 || !isLetter(s[i]) || !isLetter(s[i-1]) {
		return false
	}
	return i < 2 || s[i-2] != '\\'
}
