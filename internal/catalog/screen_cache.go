package catalog

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"sync"

	"github.com/knack/knack/internal/storage/cachefile"
	"github.com/knack/knack/internal/storage/disk"
)

const (
	// verdictsVersion rises whenever the cache's records change.
	verdictsVersion = 2
	// manyVerdicts is how many are worth creating knack's home for.
	manyVerdicts = 16
	// fewBytes can be scanned again as quickly as a cache is written.
	fewBytes = 256

	modulePath = "github.com/knack/knack"
)

// scannerVersion is that of knack's module, in the command or in a program that imports it. So each
// release scans anew with its own rules.
var scannerVersion = sync.OnceValue(func() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	for _, module := range info.Deps {
		if module.Path == modulePath {
			return module.Version
		}
	}
	return info.Main.Version
})

func (sc *Screen) cacheFile() (path, version string) {
	dir := sc.Shelf.Path(".")
	path = filepath.Join(sc.Cache, "verdicts", cachefile.Name(dir))
	version = fmt.Sprintf("knack verdicts %d %s %v %s", verdictsVersion, scannerVersion(), sc.Limits, dir)
	return path, version
}

// load reads the cache, the first time that it is called.
func (sc *Screen) load() {
	if sc.verdicts != nil {
		return
	}

	if sc.Cache != "" {
		sc.verdicts = readVerdicts(cachefile.Open(sc.cacheFile()))
	}
	if sc.verdicts == nil {
		sc.verdicts = map[string]verdict{}
	}
	sc.collectDangers()
}

// readVerdicts returns nil unless the whole cache can be read.
func readVerdicts(r *cachefile.Reader) map[string]verdict {
	if r == nil {
		return nil
	}

	count := r.Count()
	verdicts := make(map[string]verdict, count)
	for range count {
		path := r.String()
		v := verdict{document: r.Uint(), files: r.Uint(), isCopy: r.Uint() == 1}
		encoded := r.String()
		if encoded != "" {
			v.danger = &danger{}
			err := json.Unmarshal([]byte(encoded), v.danger)
			if err != nil {
				return nil
			}
		}
		verdicts[path] = v
	}
	if r.Failed() {
		return nil
	}
	return verdicts
}

func (sc *Screen) isWorthSaving() bool {
	switch {
	case sc.Cache == "":
		return false
	case len(sc.verdicts) >= manyVerdicts:
		return true
	}
	return sc.scanned.Load() >= fewBytes && disk.Exists(filepath.Dir(sc.Cache))
}

func (sc *Screen) save() {
	if !sc.isWorthSaving() {
		return
	}

	path, version := sc.cacheFile()
	w := cachefile.NewWriter(version, 64*len(sc.verdicts))
	w.Uint(uint64(len(sc.verdicts)))
	for skillPath, v := range sc.verdicts {
		var encoded []byte
		if v.danger != nil {
			encoded, _ = json.Marshal(v.danger) // plain data
		}
		var isCopy uint64
		if v.isCopy {
			isCopy = 1
		}

		w.String(skillPath)
		w.Uint(v.document)
		w.Uint(v.files)
		w.Uint(isCopy)
		w.String(string(encoded))
	}
	w.Save(path)
}
