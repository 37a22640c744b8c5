package shelf

import (
	"bytes"
	"encoding/json"
	"hash/fnv"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog/search"
	"github.com/knack/knack/internal/storage/cachefile"
	"github.com/knack/knack/skill"
)

// NewSearchIndex returns the search index of the shelf with a name. It is kept in the cache, if there is one.
func NewSearchIndex(name string, opts Options) *search.Index {
	if opts.Cache == "" {
		return search.NewIndex("")
	}
	return search.NewIndex(filepath.Join(opts.Cache, "search", cachefile.Name(name)))
}

// SearchKeys returns for each entry a key that changes whenever its document does.
func SearchKeys(entries []*Entry) []search.Key {
	keys := make([]search.Key, len(entries))
	var record cachefile.Writer
	hash := fnv.New64a()
	for i, e := range entries {
		record.Reset()
		record.Uint(cacheVersion)
		record.Uint(e.version)
		record.String(e.Path)
		writeStamp(&record, e.Doc)

		hash.Reset()
		hash.Write(record.Bytes())
		keys[i] = search.Key(hash.Sum64())
	}
	return keys
}

// SearchText returns the text by which a skill is found.
func SearchText(s *skill.Skill) search.Document {
	var header struct {
		hints
		Metadata hints
	}
	_ = json.Unmarshal(s.Header(), &header) // what has another shape stays empty

	parts := slices.Concat([]string{s.Description}, header.all(), header.Metadata.all())
	return search.Document{Name: s.Name, Description: strings.Join(parts, "\n"), Body: s.Body}
}

// hints are the header keys in which authors say when a skill applies.
type hints struct {
	WhenToUse                phrases `json:"when_to_use"`
	WhenToUseDashed          phrases `json:"when-to-use"`
	Triggers, Tags, Keywords phrases
}

func (h *hints) all() []string {
	return slices.Concat(h.WhenToUse, h.WhenToUseDashed, h.Triggers, h.Tags, h.Keywords)
}

// phrases are the strings in a JSON value of any shape.
type phrases []string

func (p *phrases) UnmarshalJSON(data []byte) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	for {
		token, err := dec.Token()
		if err != nil {
			return nil //nolint:nilerr // the value has ended
		}
		if s, ok := token.(string); ok {
			*p = append(*p, s)
		}
	}
}
