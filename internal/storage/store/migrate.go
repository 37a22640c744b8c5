package store

import (
	"context"
	"embed"
	"errors"

	"github.com/knack/knack/internal/storage/outage"
)

//go:embed migrations/*.sql
var migrations embed.FS

var errNewer = errors.New("a newer knack has written it; upgrade knack")

// migrate brings the schema up to date, in one transaction.
func (s *Store) migrate(ctx context.Context) error {
	const selectVersion = `SELECT COALESCE(MAX(version), 0) FROM schema_versions`
	files, _ := migrations.ReadDir("migrations") // they are embedded

	// A schema that is up to date needs no write. Any other error may only mean that there are no tables yet.
	current, err := s.count(ctx, selectVersion)
	if outage.Is(err) || isLocked(err) {
		return err
	}
	if err == nil && current == len(files) {
		return nil
	}

	return s.write(ctx, func(tx *transaction) {
		if s.server.MigrationLock != "" {
			tx.exec(s.server.MigrationLock)
		}
		tx.exec(`CREATE TABLE IF NOT EXISTS schema_versions (version BIGINT PRIMARY KEY)`)

		// Another process may have migrated since the first look.
		version := int(tx.number(selectVersion))
		if version > len(files) {
			tx.fail(errNewer)
		}
		if tx.err == nil && version == 0 && s.server.MayCreate != nil {
			tx.fail(s.server.MayCreate())
		}

		for ; version < len(files); version++ {
			script, _ := migrations.ReadFile("migrations/" + files[version].Name())
			tx.exec(string(script))
			tx.exec(`INSERT INTO schema_versions (version) VALUES ($1)`, version+1)
		}
	})
}
