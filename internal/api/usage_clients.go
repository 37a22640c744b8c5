package api

import (
	"context"
	"path"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/client/transcript"
	"github.com/knack/knack/internal/storage/store"
)

// A ClientReading says what one coding agent's transcripts held.
type ClientReading struct {
	Title    string
	Files    int
	Loads    int64
	New      int64 // the loads that had not been counted
	Problems []error
}

// ReadTranscripts adds the loads in this machine's coding agents' transcripts to an agent's usage. It is no
// route, since a gateway's caller has no say over the files of the gateway's user.
func (s *Service) ReadTranscripts(ctx context.Context, agent string) ([]ClientReading, error) {
	skills, err := s.App.Catalog(agent)
	if err != nil {
		return nil, err
	}
	view, err := skills.View(ctx)
	if err != nil {
		return nil, err
	}

	var readings []ClientReading
	for _, c := range client.WithTranscripts {
		found, err := transcript.Read(ctx, c, s.App.Folders.Places())
		if err != nil {
			return nil, err
		}
		reading := ClientReading{Title: c.Title, Files: found.Files, Problems: found.Problems}
		counts := countByDay(found.Loads, view)
		for _, count := range counts {
			reading.Loads += count.Times
		}

		// A client of which nothing could be read gets no span, or all its skills would look unused.
		if found.Files > len(found.Problems) || len(counts) > 0 {
			db, err := s.App.Loads.Store(ctx)
			if err != nil {
				return nil, err
			}
			span := store.ClientSpan{Client: c.ID, First: store.Day(found.First), Last: store.Day(found.Last)}
			reading.New, err = db.MergeClientLoads(ctx, agent, span, counts)
			if err != nil {
				return nil, err
			}
		}
		readings = append(readings, reading)
	}
	return readings, nil
}

// countByDay adds up loads under the names that knack has for the skills. Clients often go by a skill's folder.
func countByDay(loads []transcript.Load, view *catalog.View) []store.ClientLoads {
	names := map[string]string{}
	for _, s := range view.Skills {
		names[path.Base(s.Path)] = s.Name
	}
	for _, s := range view.Skills {
		names[s.Name] = s.Name
	}

	var counts []store.ClientLoads
	places := map[store.ClientLoads]int{}
	for _, load := range loads {
		name, isKnown := names[load.Name]
		if !isKnown && load.Unsure {
			continue
		}
		if !isKnown {
			name = load.Name // a skill of another project, or of a plugin
		}

		key := store.ClientLoads{Name: name, Day: store.Day(load.At)}
		if _, isPlaced := places[key]; !isPlaced {
			places[key] = len(counts)
			counts = append(counts, key)
		}
		counts[places[key]].Times++
	}
	return counts
}
