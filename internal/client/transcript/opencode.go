package transcript

import (
	"cmp"
	"context"
	"database/sql"
	"net/url"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the driver
)

// An openCodePart is one piece of a message. A fork copies it to a new row, with the same call and times.
type openCodePart struct {
	Tool, CallID string
	State        struct {
		Status string
		Input  struct{ Name, FilePath string }
		Time   struct{ Start int64 }
	}
}

// isOpenCodeDatabase also matches the databases of release channels, such as opencode-beta.db.
func isOpenCodeDatabase(file string) bool {
	matches, _ := path.Match("opencode*.db", file) // the pattern is valid
	return matches
}

func readOpenCode(ctx context.Context, file string) ([]Load, error) {
	const query = `SELECT p.data, p.time_created, COALESCE(s.directory, '')
		FROM part p LEFT JOIN session s ON s.id = p.session_id
		WHERE instr(p.data, '"skill"') > 0 OR instr(p.data, 'SKILL.md') > 0`

	dsn := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(file), "/"),
		RawQuery: "mode=ro&_pragma=busy_timeout(5000)",
	}
	db, _ := sql.Open("sqlite", dsn.String()) // the driver exists, and connects later
	defer db.Close()
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()

	var loads []Load
	for rows.Next() {
		var data []byte
		var created int64
		var dir string
		if err := rows.Scan(&data, &created, &dir); err != nil {
			return loads, err
		}

		part := decode[openCodePart](data)
		if part.State.Status == "completed" && !isTestFolder(dir) {
			started := cmp.Or(part.State.Time.Start, created)
			id := strconv.FormatInt(part.State.Time.Start, 10) + part.CallID
			loads = append(loads, Load{Name: part.skill(), At: time.UnixMilli(started), id: id})
		}
	}
	return loads, rows.Err()
}

func (p *openCodePart) skill() string {
	switch p.Tool {
	case "skill":
		return p.State.Input.Name
	case "read":
		return skillAt(p.State.Input.FilePath)
	}
	return ""
}
