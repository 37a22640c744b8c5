package hook

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/storage/cachefile"
	"github.com/knack/knack/internal/storage/disk"
)

// abandoned is when a conversation whose end was never told is forgotten.
const abandoned = 24 * time.Hour

// A state is the file of one conversation's observer. Losing it loses only an offer.
type state string

func stateFile(a *app.App, agent, session string) state {
	return state(filepath.Join(a.HookDir(agent), cachefile.Name(session)))
}

// change does nothing if the file is absent, unless it may create it. Tools run side by
// side, and so do their hooks.
func (s state) change(create bool, edit func(*learn.Observer)) error {
	flag := os.O_RDWR
	if create {
		if flag |= os.O_CREATE; !disk.Exists(string(s)) {
			s.sweep()
		}
	}
	file, err := lockedfile.OpenFile(string(s), flag, 0o600)
	if disk.IsAbsent(err) && !create {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	var o learn.Observer
	if json.Unmarshal(data, &o) != nil {
		o = learn.Observer{}
	}
	edit(&o)
	data, _ = json.Marshal(o) // plain data
	_, err = file.WriteAt(data, 0)
	return errors.Join(err, file.Truncate(int64(len(data))))
}

// sweep makes the folder, and empties it of abandoned conversations. What fails here,
// opening the file tells of.
func (s state) sweep() {
	dir := filepath.Dir(string(s))
	_ = os.MkdirAll(dir, 0o755)
	files, _ := os.ReadDir(dir)
	for _, f := range files {
		if info, err := f.Info(); err == nil && time.Since(info.ModTime()) > abandoned {
			_ = os.Remove(filepath.Join(dir, f.Name()))
		}
	}
}

func (s state) clear() error {
	if err := os.Remove(string(s)); !disk.IsAbsent(err) {
		return err
	}
	return nil
}
