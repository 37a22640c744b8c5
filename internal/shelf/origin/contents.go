package origin

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// Each line of a content log starts with its format's version. Lines that cannot be read are skipped.
const (
	recordPrefix = "v1 text "
	replayedLine = "v1 replayed"
)

// shortText is the length, in characters, below which two authors may write the same text by chance.
const shortText = 80

// neverOriginal is a change time that is later than any record.
const neverOriginal = math.MaxInt64

// A textHash is the start of a SHA-256 sum. A collision could only lower trust.
type textHash uint64

func hashText(s string) textHash {
	sum := sha256.Sum256([]byte(s))
	return textHash(binary.BigEndian.Uint64(sum[:]))
}

// A fingerprint stands for a skill's text, whatever its line ends and encoding.
type fingerprint struct {
	name        textHash
	description textHash
	body        textHash
	document    textHash // which a rename leaves alone, if the name came from the folder
}

func fingerprintOf(s *skill.Skill) fingerprint {
	raw, _ := s.ReadFile(layout.Entry) // it is in memory
	document, _ := text.Decode(raw)    // it has been parsed
	return fingerprint{
		name:        hashText(s.Name),
		description: hashText(s.Description),
		body:        hashText(strings.TrimSpace(s.Body)),
		document:    hashText(strings.TrimSpace(text.Unix(document))),
	}
}

// A contentRecord is one line of the log. Its times are nanoseconds since 1970.
type contentRecord struct {
	fingerprint
	since    int64 // when the text came to this machine
	recorded int64
}

func newContentRecord(sighting Sighting, now time.Time) contentRecord {
	r := contentRecord{fingerprint: fingerprintOf(sighting.Skill), recorded: now.UnixNano()}
	if !sighting.Since.IsZero() {
		r.since = sighting.Since.UnixNano()
	}

	// A file system's clock may be ahead of this machine's.
	r.recorded = max(r.recorded, r.since)
	return r
}

// recordFields is how many numbers a line has, each as 16 hex digits with nothing between them.
const recordFields = 6

func (r contentRecord) appendLine(lines []byte) []byte {
	fields := [recordFields]uint64{
		uint64(r.name), uint64(r.description), uint64(r.body), uint64(r.document),
		uint64(r.since), uint64(r.recorded),
	}
	var packed []byte
	for _, field := range fields {
		packed = binary.BigEndian.AppendUint64(packed, field)
	}

	lines = append(lines, recordPrefix...)
	lines = hex.AppendEncode(lines, packed)
	return append(lines, '\n')
}

func parseContentRecord(line []byte) (contentRecord, bool) {
	var packed [8 * recordFields]byte
	if len(line) != len(recordPrefix)+2*len(packed) || string(line[:len(recordPrefix)]) != recordPrefix {
		return contentRecord{}, false
	}
	_, err := hex.Decode(packed[:], line[len(recordPrefix):])
	if err != nil {
		return contentRecord{}, false
	}

	field := func(i int) uint64 { return binary.BigEndian.Uint64(packed[8*i:]) }
	return contentRecord{
		fingerprint: fingerprint{
			name:        textHash(field(0)),
			description: textHash(field(1)),
			body:        textHash(field(2)),
			document:    textHash(field(3)),
		},
		since:    int64(field(4)),
		recorded: int64(field(5)),
	}, true
}

// Contents are a content log at one moment, and are never modified. Nil stands for an empty log.
//
// The methods take a document's change time (ctime), in nanoseconds since 1970. No tool that copies or
// moves a file can set it back, so a document that is older than a record is not a copy of that text.
type Contents struct {
	byName        map[textHash][]contentRecord
	byDescription map[textHash]int64 // the earliest since
	byBody        map[textHash][]contentRecord
	replayed      bool
}

func newContents(size int) *Contents {
	return &Contents{
		byName:        make(map[textHash][]contentRecord, size),
		byDescription: make(map[textHash]int64, size),
		byBody:        make(map[textHash][]contentRecord, size),
	}
}

func (c *Contents) addLine(line []byte) {
	r, ok := parseContentRecord(line)
	if !ok {
		c.replayed = c.replayed || string(line) == replayedLine
		return
	}

	c.byName[r.name] = append(c.byName[r.name], r)
	c.byBody[r.body] = append(c.byBody[r.body], r)
	earliest, known := c.byDescription[r.description]
	if !known || r.since < earliest {
		c.byDescription[r.description] = r.since
	}
}

// IsEmpty reports whether the log has no text.
func (c *Contents) IsEmpty() bool {
	return c == nil || len(c.byName) == 0
}

// Replayed reports whether the log has all that history knows.
func (c *Contents) Replayed() bool {
	return c != nil && c.replayed
}

// MayHaveCopy is the part of HasCopy that a listing can answer, so that few skills need opening.
func (c *Contents) MayHaveCopy(name, description string, changed int64) bool {
	if c.IsEmpty() {
		return false
	}

	for _, r := range c.byName[hashText(name)] {
		if !Predates(changed, r.since) {
			return true
		}
	}
	earliest, known := c.byDescription[hashText(description)]
	return known && !Predates(changed, earliest)
}

// HasCopy reports whether a document is a copy of a recorded text: it has the same body, and the same
// name or description. If what they share is short, it needs both.
func (c *Contents) HasCopy(s *skill.Skill, changed int64) bool {
	if c.IsEmpty() {
		return false
	}

	seen := fingerprintOf(s)
	bodyLength := utf8.RuneCountInString(strings.TrimSpace(s.Body))
	textLength := bodyLength + utf8.RuneCountInString(s.Description)
	for _, r := range c.byBody[seen.body] {
		sameName := r.name == seen.name
		sameDescription := r.description == seen.description
		matches := r.document == seen.document ||
			sameName && sameDescription ||
			sameName && bodyLength >= shortText ||
			sameDescription && textLength >= shortText
		if matches && !Predates(changed, r.since) {
			return true
		}
	}
	return false
}

// HasSeen reports whether a text with this name and description has been recorded since a document
// last changed, so that the document need not be opened to record it.
func (c *Contents) HasSeen(name, description string, changed int64) bool {
	if c.IsEmpty() {
		return false
	}

	wanted := hashText(description)
	for _, r := range c.byName[hashText(name)] {
		if r.description == wanted && changed <= r.recorded && !Predates(changed, r.since) {
			return true
		}
	}
	return false
}

// Predates reports whether a file's change time is certainly before a moment. A file is dated by a clock
// that ticks coarsely, so one that was written just after the moment can seem a little older.
func Predates(changed, moment int64) bool {
	tick := 16 * time.Millisecond
	if changed%int64(time.Second) <= 1 {
		tick = 2 * time.Second // the file system keeps only seconds, and FAT only even ones
	}
	return changed < moment-int64(tick)
}
