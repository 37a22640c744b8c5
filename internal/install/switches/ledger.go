package switches

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/store"
)

// The ledger lists the marks that knack has put in clients' settings, so that it takes back exactly those. It is a file
// and no table, since it is about this machine, and a database may be shared.

const (
	ledgerVersion = 1
	maxLedgerSize = 64 << 20
)

type ledgerFile struct {
	Version int     `json:"version"`
	Marks   []entry `json:"marks"`
}

// An entry is one mark, with the switch that it is for.
type entry struct {
	Skill   string            `json:"skill"`
	Project string            `json:"project,omitempty"`
	Client  string            `json:"client"`
	File    client.SwitchFile `json:"file"`
	client.Mark
	Replaced string `json:"replaced,omitempty"`
}

func (e entry) switchKey() store.SwitchKey {
	return store.SwitchKey{Agent: catalog.DefaultAgent, Project: e.Project, Name: e.Skill}
}

func (e entry) isSameMark(other entry) bool { return e.File == other.File && e.Mark == other.Mark }

var errUnchanged = errors.New("the ledger is unchanged")

// editLedger replaces the ledger's entries with those that edit returns. No other knack reads it meanwhile.
func editLedger(home string, edit func([]entry) ([]entry, error)) error {
	path := filepath.Join(home, "clients", "marks.json")
	err := disk.Edit(path, 0o600, func() (old, content []byte, err error) {
		old, err = disk.ReadFile(path, maxLedgerSize)
		if err != nil && !disk.IsAbsent(err) {
			return nil, nil, fmt.Errorf("cannot read %s: %w", path, disk.Cause(err))
		}
		before, err := parseLedger(old)
		if err != nil {
			return nil, nil, fmt.Errorf("cannot read %s: %w", path, err)
		}

		after, err := edit(before)
		if err != nil {
			return nil, nil, err
		}
		if slices.Equal(before, after) {
			return nil, nil, errUnchanged
		}
		content, err = json.MarshalIndent(ledgerFile{Version: ledgerVersion, Marks: after}, "", "  ")
		return old, append(content, '\n'), err
	})
	if errors.Is(err, errUnchanged) {
		return nil
	}
	return err
}

func parseLedger(content []byte) ([]entry, error) {
	if len(content) == 0 {
		return nil, nil
	}

	var ledger ledgerFile
	err := json.Unmarshal(content, &ledger)
	if err != nil {
		return nil, fmt.Errorf("it is damaged (%w); delete it, and correct the clients' settings by hand", err)
	}
	if ledger.Version > ledgerVersion {
		return nil, errors.New("a newer knack has written it; upgrade knack")
	}
	return ledger.Marks, nil
}
