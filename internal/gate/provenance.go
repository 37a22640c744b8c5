package gate

import (
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf"
)

// Provenance returns what is on record of where a listed skill came from.
func (g *Gate) Provenance(s *catalog.Skill) shelf.Origin {
	_, isBundled := s.Shelf.(*shelf.Bundle)
	if isBundled || s.Path == "." {
		return shelf.Origin{}
	}

	reader := g.Reader(g.Shelf(s.Shelf.Path(".")))
	stat, _ := reader.Stat(s.Path, RecordName(reader, s.Entry)) // what cannot be read is not on record
	if !stat.ByAgent {
		stat.Authored = nil
	}
	return stat.Origin
}
