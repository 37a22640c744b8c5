//go:build linux

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/knack/knack/internal/catalog/search/words"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/skill"
)

// An fts5 is SQLite's own shell, with every advantage that a careful user would
// give it: no stored text, no journal, a large cache, and no function words.
type fts5 struct {
	site       *site
	source, db string
	shell      *exec.Cmd
	statements io.WriteCloser
	answers    *bufio.Reader
}

// newFTS5 parses the skills into a plain table, which is not timed.
func newFTS5(s *site) (*fts5, error) {
	f := &fts5{site: s, source: filepath.Join(s.home, "source.db"), db: filepath.Join(s.home, "fts5.db")}
	var sql strings.Builder
	sql.WriteString("BEGIN; CREATE TABLE skills(name, description, body);\n")
	for _, name := range s.names {
		sk, err := skill.Open(disk.Dir(s.skills), name)
		if err != nil {
			return nil, err
		}
		const insert = "INSERT INTO skills VALUES (CAST(x'%x' AS TEXT), CAST(x'%x' AS TEXT), CAST(x'%x' AS TEXT));\n"
		fmt.Fprintf(&sql, insert, sk.Name, sk.Description, sk.Body)
	}
	load := s.command("sqlite3", "-bail", f.source)
	load.Stdin = strings.NewReader(sql.String() + "COMMIT;")
	load.Stderr = os.Stderr
	return f, load.Run()
}

func (f *fts5) build() contender {
	c := f.site.contender("FTS5, building", fmt.Sprint(len(f.site.names)), "sqlite3", "-bail", f.db, `
		PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -200000;
		ATTACH '`+f.source+`' AS source;
		CREATE VIRTUAL TABLE found USING fts5(name, description, body, tokenize = 'porter unicode61', content = '');
		INSERT INTO found(rowid, name, description, body) SELECT rowid, * FROM source.skills;
		SELECT changes();`)
	c.before = func() error { return os.RemoveAll(f.db) }
	return c
}

func (f *fts5) start() error {
	f.shell = f.site.command("sqlite3", "-bail", f.db)
	in, err := f.shell.StdinPipe()
	if err != nil {
		return err
	}
	out, err := f.shell.StdoutPipe()
	if err != nil {
		return err
	}
	err = f.shell.Start()
	if err != nil {
		return err
	}

	f.statements = in
	f.answers = bufio.NewReader(out)
	return f.ask("PRAGMA cache_size = -200000; INSERT INTO found(found) VALUES ('optimize'); SELECT 1;")
}

func (f *fts5) stop() error { return errors.Join(f.statements.Close(), f.shell.Wait()) }

// ask runs statements that print one line.
func (f *fts5) ask(sql string) error {
	if _, err := io.WriteString(f.statements, sql+"\n"); err != nil {
		return err
	}
	line, err := f.answers.ReadString('\n')
	if err == nil && line == "\n" {
		err = fmt.Errorf("FTS5 found nothing for %.200s", sql)
	}
	return err
}

// search times the best ten for any of a query's distinct words.
func (f *fts5) search(query string) (time.Duration, error) {
	var phrases []string
	splitter := words.NewSplitter()
	seen := map[words.Term]bool{}
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(query, isSeparator) {
		terms := splitter.Append(nil, word) // none for a function word
		if len(terms) > 0 && !seen[terms[0]] {
			seen[terms[0]] = true
			phrases = append(phrases, `"`+word+`"`)
		}
	}

	began := time.Now()
	err := f.ask("SELECT group_concat(rowid) FROM (SELECT rowid FROM found WHERE found MATCH '" +
		strings.Join(phrases, " OR ") + "' ORDER BY bm25(found, 10, 5, 1) LIMIT 10);")
	return time.Since(began), err
}
