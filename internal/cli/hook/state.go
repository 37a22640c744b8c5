package hook

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/storage/cachefile"
	"github.com/knack/knack/internal/storage/disk"
)

// abandonedAfter is how long the state of a conversation is kept if its end is never reported.
const abandonedAfter = 24 * time.Hour

// A stateFile is the path of the file that holds one conversation's observer, as JSON. Losing the
// file loses only an offer.
type stateFile string

func stateFileOf(a *app.App, agent, session string) stateFile {
	return stateFile(filepath.Join(a.Learning.HookDir(agent), cachefile.Name(session)))
}

// createOrUpdate changes the observer, and starts a new one if the file is absent.
func (s stateFile) createOrUpdate(change func(*learn.Observer)) error {
	if !disk.Exists(string(s)) {
		dir := filepath.Dir(string(s))
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		removeAbandoned(dir)
	}
	return s.rewrite(os.O_RDWR|os.O_CREATE, change)
}

// update changes the observer. It does nothing if the file is absent, as it is for an agent that
// does not learn.
func (s stateFile) update(change func(*learn.Observer)) error {
	err := s.rewrite(os.O_RDWR, change)
	if disk.IsAbsent(err) {
		return nil
	}
	return err
}

// rewrite opens the file with a flag, and changes the observer in it. The file is locked meanwhile,
// because tools run in parallel, and so do their hooks.
func (s stateFile) rewrite(flag int, change func(*learn.Observer)) error {
	file, err := disk.OpenLocked(string(s), flag, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()

	data, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	var observer learn.Observer
	if err := json.Unmarshal(data, &observer); err != nil {
		observer = learn.Observer{} // the file is new, or damaged
	}

	change(&observer)

	data, err = json.Marshal(observer)
	if err != nil {
		return err
	}
	if _, err := file.WriteAt(data, 0); err != nil {
		return err
	}
	return file.Truncate(int64(len(data)))
}

// remove deletes the file, if it exists.
func (s stateFile) remove() error {
	err := os.Remove(string(s))
	if disk.IsAbsent(err) {
		return nil
	}
	return err
}

// removeAbandoned deletes the old state files in a folder. What it fails to delete is tried again
// when the next conversation starts.
func removeAbandoned(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
