package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Restoration replaces a database's content with a backup's.
type Restoration struct {
	From *Store
	// SaveTo, unless it is "", is a new SQLite file for what the database held. No write can come between
	// that copy and the replacement.
	SaveTo string
	// Saved is called once that file is written, and stops the restore if it fails.
	Saved func() error
}

// Restore is [Store.Replace] with an entry in the restored audit log.
func (w Writer) Restore(ctx context.Context, r Restoration) (stillRevoked int64, err error) {
	return w.store.replace(ctx, r, func(tx *transaction) { tx.audit(w.entry) })
}

// Replace carries out a restoration in one transaction, so every process sees all of it or none. It returns how
// many of the backup's tokens it has left out, because they were revoked here.
func (s *Store) Replace(ctx context.Context, r Restoration) (stillRevoked int64, err error) {
	return s.replace(ctx, r, func(*transaction) {})
}

func (s *Store) replace(ctx context.Context, r Restoration, finish func(*transaction)) (int64, error) {
	const tries = 5

	all, err := schemaTables(ctx)
	if err != nil {
		return 0, err
	}

	var stillRevoked int64
	for range tries {
		isLocked := false
		err = s.write(ctx, func(tx *transaction) {
			tx.lockAll(all)
			isLocked = tx.err == nil
			if isLocked && r.SaveTo != "" {
				tx.fail(saveTables(tx.watchdog, tx.tx, r.SaveTo))
				if tx.err == nil {
					tx.fail(r.Saved())
				}
			}
			stillRevoked = tx.replaceTables(r.From, all)
			finish(tx)
		})
		if isLocked || !isDeadlock(err) {
			break
		}
	}
	return stillRevoked, err
}

// lockAll keeps other writers out, and lets readers go on. A transaction of SQLite's does that from its start.
func (t *transaction) lockAll(all []schemaTable) {
	t.bePatient()
	if t.server.LockTables == "" {
		return
	}

	// Most writers begin with the counters, so taking those first seldom ends in a deadlock.
	names := []string{"counters"}
	for _, table := range all {
		names = append(names, table.name)
	}
	t.exec(fmt.Sprintf(t.server.LockTables, strings.Join(names, ", ")))
}

func isDeadlock(err error) bool {
	type serverError interface {
		error
		SQLState() string
	}
	refusal, ok := errors.AsType[serverError](err)
	return ok && refusal.SQLState() == "40P01"
}

// counters are the values of the table of that name.
type counters map[string]int64

func (t *transaction) countersIn(from querier) counters {
	type counter struct {
		name  string
		value int64
	}
	fields := func(c *counter) []any { return []any{&c.name, &c.value} }
	found, err := rowsIn(t.watchdog, from, fields, `SELECT name, value FROM counters`)
	t.fail(err)

	byName := counters{}
	for _, c := range found {
		byName[c.name] = c.value
	}
	return byName
}

// replaceTables gives every table the backup's rows, apart from the exceptions that it names.
func (t *transaction) replaceTables(from *Store, all []schemaTable) (stillRevoked int64) {
	here := t.countersIn(t.tx)
	saved := t.countersIn(from.db)
	isSameInstallation := here["installation"] != 0 && here["installation"] == saved["installation"]

	// A session that has been ended must not come back.
	notCopied := []string{"sessions", "forms"}
	// A skill that has been recalled since must not reach agents again.
	notEmptied := []string{"revisions", "tokens", "recalls"}
	if isSameInstallation && here["revision"] >= saved["revision"] {
		// The sandboxes do not go back in time. Older records of them would make them look like another's.
		ofSandboxes := []string{"deliveries", "sandbox_requests"}
		notCopied = append(notCopied, ofSandboxes...)
		notEmptied = append(notEmptied, ofSandboxes...)
	}

	var admins []Token
	if isSameInstallation {
		fields := func(t *Token) []any { return []any{&t.ID, &t.Hash, (*millis)(&t.Created)} }
		admins = txRows(t, fields, `SELECT id, hash, created_at FROM tokens WHERE agent = ''`)
	}

	t.exec(`DELETE FROM tokens WHERE role <> $1`, revokedMark)
	for _, table := range slices.Backward(all) {
		if !slices.Contains(notEmptied, table.name) {
			t.exec(`DELETE FROM ` + table.name)
		}
	}
	for _, table := range all {
		if !slices.Contains(notCopied, table.name) {
			t.addRows(from.db, table)
		}
	}

	t.keepCounting(here)
	t.reviseEveryTopic()
	return t.dropRevoked(admins)
}

// keepCounting raises each counter to its earlier value, so that no ID or revision is used twice.
func (t *transaction) keepCounting(earlier counters) {
	for name, value := range earlier {
		if name != "installation" {
			t.exec(`UPDATE counters SET value = $2 WHERE name = $1 AND value < $2`, name, value)
		}
	}
}

// reviseEveryTopic makes the mirrors of running servers read again all that either database has ever held.
func (t *transaction) reviseEveryTopic() {
	t.begin()
	for _, topic := range txRows(t, oneText, `SELECT DISTINCT topic FROM revisions`) {
		t.revise(topic, "")
	}
}

// dropRevoked ends the restored secrets that had been revoked, or that KNACK_ADMIN_TOKEN had replaced. Admins
// are the admin tokens from before the restore.
func (t *transaction) dropRevoked(admins []Token) (dropped int64) {
	for _, token := range admins {
		dropped += t.exec(`UPDATE tokens SET hash = $2, created_at = $3
			WHERE id = $1 AND hash <> $2 AND created_at < $3`, token.ID, token.Hash, token.Created.UnixMilli())
	}
	return dropped + t.exec(`DELETE FROM tokens
		WHERE role <> $1 AND hash IN (SELECT hash FROM tokens WHERE role = $1)`, revokedMark)
}

// MoveShelf gives the records of a folder of skills, and of the folders in it, to another folder.
func (s *Store) MoveShelf(ctx context.Context, from, to string) error {
	return s.write(ctx, func(tx *transaction) {
		for _, table := range tablesWithShelves {
			tx.exec(`UPDATE OR REPLACE `+table+` SET shelf = $2 || substr(shelf, length($1) + 1)
				WHERE shelf = $1 OR substr(shelf, 1, length($1) + 1) IN ($1 || '/', $1 || '\')`, from, to)
		}
	})
}
