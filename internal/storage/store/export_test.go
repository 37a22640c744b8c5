package store

import "database/sql"

var (
	Migrations = migrations
	Tables     = tables
)

func (s *Store) DB() *sql.DB { return s.db }
