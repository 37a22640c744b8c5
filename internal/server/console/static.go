package console

import (
	"fmt"
	"hash/crc32"
	"io/fs"
	"net/http"
	"sync"
)

// styleSheets are in the order in which they apply.
var styleSheets = []string{
	"base.css", "layout.css", "controls.css", "containers.css", "notices.css", "text.css",
	"library.css", "install.css", "fleet.css", "history.css", "curator.css", "narrow.css",
}

// staticVersion changes with any file in the folder static.
var staticVersion = sync.OnceValue(func() uint32 {
	sum := crc32.NewIEEE()
	paths, _ := fs.Glob(files, "static/*") // only a malformed pattern fails
	for _, path := range paths {
		content, _ := files.ReadFile(path) // it is embedded
		sum.Write(content)
	}
	return sum.Sum32()
})

// staticURL includes the version, so that a browser may cache the file. The version is in the path, so that
// it also covers the scripts that a script imports.
func staticURL(file string) string {
	return fmt.Sprintf("%sstatic/%08x/%s", Path, staticVersion(), file)
}

func serveStatic(w http.ResponseWriter, req *http.Request) {
	w.Header().Set("Cache-Control", "max-age=86400")
	http.ServeFileFS(w, req, files, "static/"+req.PathValue("file"))
}
