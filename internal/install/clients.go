package install

import (
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text/fault"
)

// noClients is given as a client to ask for no links.
const noClients = "none"

// chooseClients returns the clients that were asked for, else those chosen before, else those on this machine.
func (m *Manager) chooseClients(s Shelf, asked []string, known *origin.Record) ([]string, error) {
	if asked == nil && known != nil {
		return known.Clients, nil
	}
	if asked == nil {
		return m.detectedClients(s), nil
	}

	var chosen []string
	for _, id := range asked {
		if id == noClients {
			continue
		}
		c, err := client.FindFolders(m.Clients, id)
		if err != nil {
			return nil, err
		}
		if c.SkillDir(m.Places, s.Root()) == "" {
			return nil, fault.Invalidf("%s reads skills only in a project", c.ID)
		}
		chosen = append(chosen, c.ID)
	}
	slices.Sort(chosen)
	return slices.Compact(chosen), nil
}

// detectedClients returns the clients on this machine that are linked to a shelf unasked.
func (m *Manager) detectedClients(s Shelf) []string {
	// A client that reads the files sees no trust marker, so linking is a person's choice.
	if s.Scope == Library || !m.Actor.IsPerson() {
		return nil
	}

	var detected []string
	for _, c := range m.Clients {
		if c.SkillDir(m.Places, s.Root()) != "" && c.Detected(m.Places, s.Root()) {
			detected = append(detected, c.ID)
		}
	}
	slices.Sort(detected)
	return slices.Compact(detected)
}

func clientsOf(s shelf.State) []string {
	if s.Tree == nil {
		return nil
	}
	return withoutExposing(recordedClients(s.Origin), s.Tree)
}

func recordedClients(o shelf.Origin) []string {
	if record := o.Known(); record != nil {
		return record.Clients
	}
	return o.LinkedBy
}

// linkedClients returns the clients that already have a link to a skill.
func (m *Manager) linkedClients(s Shelf, name string) []string {
	target := filepath.Join(s.Location(), name)

	var ids []string
	for _, c := range m.Clients {
		link := filepath.Join(c.SkillDir(m.Places, s.Root()), name)
		if leadsTo(link, target) {
			ids = append(ids, c.ID)
		}
	}
	slices.Sort(ids)
	return ids
}

// destinations returns where some clients look for a skill.
func (m *Manager) destinations(s Shelf, name string, clients []string) []Link {
	var links []Link
	for _, id := range clients {
		c, err := client.FindFolders(m.Clients, id)
		if err != nil {
			continue
		}
		dir := c.SkillDir(m.Places, s.Root())
		if dir == "" {
			continue
		}

		link := Link{Client: id, Path: filepath.Join(dir, name), How: howLink}
		parent := filepath.Dir(link.Path)
		if parent == s.Location() || sameFile(parent, s.Location()) {
			link.How = howDirect
		}
		links = append(links, link)
	}
	return links
}
