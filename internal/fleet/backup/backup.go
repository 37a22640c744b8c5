// Package backup writes a running installation to one file, and restores it from that file.
//
// The file is a tar.gz with these entries:
//
//	knack-backup.json      first: the format's version, and what kind of installation this was
//	knack.db               the database as a SQLite file, also if it was PostgreSQL
//	knack.db-usage         the record of usage, if that has a file of its own
//	archives/v1/           every stored version of a skill
//	home/                  the rest of knack's home
//	skills/, commons/      the folders of skills.dir and commons.path
//	knack-backup-end.json  last: a SHA-256 over all that came before
package backup

import (
	"archive/tar"
	"fmt"
	"hash"
	"time"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/database"
)

const formatVersion = 1

// The names in a backup.
const (
	headerName   = "knack-backup.json"
	trailerName  = "knack-backup-end.json"
	databaseName = "knack.db"
	usageName    = "knack.db-usage"
	archivesDir  = "archives"
	homeDir      = "home"
	skillsDir    = "skills"
	commonsDir   = "commons"
)

// A Kind says where an installation keeps its data.
type Kind string

// The kinds.
const (
	OneMachine Kind = "sqlite"
	Replicas   Kind = "postgres"
)

// An Installation is what a backup is taken of, or restored to.
type Installation struct {
	Home    string
	Skills  string // skills.dir
	Commons string // commons.path
	Version string // of knack

	Database *database.Database
	Loads    *database.Database
	Archives blob.Store
	Gates    *gate.Factory
}

func (in Installation) kind() Kind {
	if in.Database.Shared() {
		return Replicas
	}
	return OneMachine
}

// header is the first entry.
type header struct {
	Version      int       `json:"version"`
	Created      time.Time `json:"createdAt"`
	KnackVersion string    `json:"knackVersion"`
	Kind         Kind      `json:"kind"`
	// History names folders by their full paths, so a restore must know where these were.
	Home    string `json:"home"`
	Skills  string `json:"skillsDir"`
	Commons string `json:"commonsDir"`
}

// trailer is the last entry.
type trailer struct {
	SHA256  string   `json:"sha256"`
	Missing []string `json:"missing"` // the archives that were lost before the backup was taken
}

// A Summary says what a backup holds.
type Summary struct {
	File     string    `json:"file"`
	Created  time.Time `json:"createdAt"`
	Kind     Kind      `json:"kind"`
	Archives int       `json:"archives"`
	Files    int       `json:"files"`
	Bytes    int64     `json:"bytes"`
	// Missing are the archives that the installation had lost already.
	Missing []string `json:"missing"`
}

// addToSum hashes what a restore uses of an entry's header. The entry's content follows.
func addToSum(sum hash.Hash, h *tar.Header) {
	fmt.Fprintf(sum, "%c %o %d %s\x00%s\x00", h.Typeflag, h.Mode, h.Size, h.Name, h.Linkname)
}
