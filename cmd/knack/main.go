// Knack gives AI agents their skills. Run "knack --help" for its commands.
package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/knack/knack/internal/cli"
	"github.com/knack/knack/internal/tools/script"
)

func main() {
	script.UseSupervisor()
	delayFirstCollection()
	os.Exit(cli.Main())
}

// delayFirstCollection lets the heap reach 24 MiB before the collector starts.
// Most commands end sooner, and nearly all that they allocate is still in use.
func delayFirstCollection() {
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(600)
		runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}
}
