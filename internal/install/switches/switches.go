// Package switches makes the coding agents on this machine follow a person's switches. A client reads skills from
// disk by itself, so it passes over a disabled one only if its own settings say so.
package switches

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/store"
)

// A Syncer edits the clients' settings for the default agent's switches.
type Syncer struct {
	Gate     *gate.Gate
	Actor    gate.Actor
	Store    *store.Store
	Folders  *stack.Folders
	Catalogs *stack.Catalogs
}

// A Result says what became of each client's settings, by the client's ID.
type Result struct {
	Edited  map[string][]string // the files
	Refused map[string]error    // why some marks could not be put or taken back
}

// A step is one change to a client's file, with the entry of the ledger that it makes or ends.
type step struct {
	entry
	takeBack bool
}

// Sync takes back each mark whose switch has changed since, and puts the marks that some switches call for.
// A file that cannot be edited stops no other, and is tried again the next time.
func (s *Syncer) Sync(ctx context.Context, keys []store.SwitchKey) (Result, error) {
	result := Result{Edited: map[string][]string{}, Refused: map[string]error{}}
	err := editLedger(s.Folders.Home, func(written []entry) ([]entry, error) {
		values, err := s.wantedValues(ctx)
		if err != nil {
			return nil, err
		}

		kept := []entry{}
		var steps []step
		for _, e := range written {
			if values[e.switchKey()] == e.Value {
				kept = append(kept, e)
			} else {
				steps = append(steps, step{entry: e, takeBack: true})
			}
		}
		puts, err := s.planPuts(ctx, sitesOf(keys, values, steps), values, result)
		if err != nil {
			return nil, err
		}
		return s.applyAll(ctx, kept, append(steps, puts...), result), nil
	})
	return result, err
}

// wantedValues returns the value that the marks of each switch should have.
func (s *Syncer) wantedValues(ctx context.Context) (map[store.SwitchKey]string, error) {
	rows, err := s.Store.SkillSwitches(ctx, catalog.DefaultAgent)
	if err != nil {
		return nil, err
	}

	values := make(map[store.SwitchKey]string, len(rows))
	for _, row := range rows {
		values[row.SwitchKey] = client.Off
		if row.Enabled {
			values[row.SwitchKey] = client.On
		}
	}
	return values, nil
}

// A site is where to look for the copies of the skills whose switches are in one project.
type site struct {
	lookIn  string // a project, or "" for here
	project string // of the switches
}

// sitesOf returns the names to look for at each site. A switch for everywhere has replaced the projects' own, so it
// must also cover the copies that their marks, which are being taken back, have covered.
func sitesOf(keys []store.SwitchKey, values map[store.SwitchKey]string, takenBack []step) map[site][]string {
	sites := map[site][]string{}
	for _, key := range keys {
		if values[key] != "" {
			own := site{lookIn: key.Project, project: key.Project}
			sites[own] = append(sites[own], key.Name)
		}
	}
	for _, st := range takenBack {
		if st.Project != "" && values[st.switchKey().Everywhere()] != "" {
			former := site{lookIn: st.Project}
			sites[former] = append(sites[former], st.Skill)
		}
	}
	return sites
}

func (s *Syncer) planPuts(
	ctx context.Context, sites map[site][]string, values map[store.SwitchKey]string, result Result,
) ([]step, error) {
	var steps []step
	for at, names := range sites {
		places := s.placesOf(at.lookIn)
		readers, err := s.Catalogs.ReadersOf(ctx, places, names)
		if err != nil {
			return nil, err
		}

		for _, reader := range readers {
			for _, name := range slices.Sorted(maps.Keys(reader.Copies)) {
				key := store.SwitchKey{Agent: catalog.DefaultAgent, Project: at.project, Name: name}
				file, marks, err := reader.PlanMarks(places, at.project, reader.Copies[name], values[key])
				if err != nil {
					result.Refused[reader.ID] = err
				}
				for _, mark := range marks {
					put := entry{Skill: name, Project: at.project, Client: reader.ID, File: file, Mark: mark}
					steps = append(steps, step{entry: put})
				}
			}
		}
	}
	return steps, nil
}

// placesOf returns where clients work in a project. An undo may be of a switch in another project than this one.
func (s *Syncer) placesOf(project string) client.Places {
	if project == "" || project == s.Folders.SwitchedProject(catalog.DefaultAgent) {
		return s.Folders.Places()
	}
	return client.Places{UserHome: s.Folders.UserHome, WorkDir: project, Project: project}
}

// applyAll edits each file once, and returns the new ledger.
func (s *Syncer) applyAll(ctx context.Context, ledger []entry, steps []step, result Result) []entry {
	byFile := map[string][]step{}
	for _, st := range steps {
		byFile[st.File.Path] = append(byFile[st.File.Path], st)
	}

	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		steps := byFile[path]
		id := steps[0].Client
		edited, err := s.apply(ctx, steps)
		if err != nil {
			result.Refused[id] = err
		}
		if edited {
			result.Edited[id] = append(result.Edited[id], path)
		}

		for _, st := range steps {
			isStillThere := st.takeBack && err != nil
			isNew := !st.takeBack && err == nil && st.Replaced != st.Value
			if isStillThere || isNew {
				ledger = append(slices.DeleteFunc(ledger, st.isSameMark), st.entry)
			}
		}
	}
	return ledger
}

// apply makes the steps of one file, all or none, and notes in each the value that it has replaced.
func (s *Syncer) apply(ctx context.Context, steps []step) (edited bool, err error) {
	reader, err := client.Find(steps[0].Client)
	if err != nil {
		return false, err
	}
	file := steps[0].File
	if file.Path == "" {
		return false, errors.New("its settings cannot be found; set HOME")
	}
	err = checkPlace(file)
	if err != nil {
		return false, err
	}

	changes := make([]*client.MarkChange, len(steps))
	for i, st := range steps {
		changes[i] = &client.MarkChange{Mark: st.Mark, TakeBack: st.takeBack, Replaced: st.Replaced}
	}
	edit, err := reader.EditMarks(file, changes)
	if err != nil {
		return false, err
	}
	for i, change := range changes {
		steps[i].Replaced = change.Replaced
	}
	if !edit.Changed() {
		return false, nil
	}

	err = keepOutOfGit(ctx, file)
	if err != nil {
		return false, err
	}
	err = s.Gate.EditClientSettings(ctx, s.Actor, file.Path, edit.Apply)
	return err == nil, err
}
