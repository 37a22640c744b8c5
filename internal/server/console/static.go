package console

import (
	"fmt"
	"hash/crc32"
	"net/http"
	"sync"
)

// staticVersion changes with the style sheet or the script.
var staticVersion = sync.OnceValue(func() uint32 {
	style, _ := files.ReadFile("static/console.css") // both are embedded
	script, _ := files.ReadFile("static/console.js")
	return crc32.ChecksumIEEE(append(style, script...))
})

// staticURL includes the version, so that a browser may cache the file.
func staticURL(file string) string {
	return fmt.Sprintf("%sstatic/%s?%08x", Path, file, staticVersion())
}

func serveStatic(w http.ResponseWriter, req *http.Request) {
	w.Header().Set("Cache-Control", "max-age=86400")
	http.ServeFileFS(w, req, files, "static/"+req.PathValue("file"))
}
