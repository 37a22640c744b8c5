// Knack gives AI agents their skills. Run "knack --help" for its commands.
package main

import (
	"os"

	"github.com/knack/knack/internal/cli"
	"github.com/knack/knack/internal/tools/script"
)

func main() {
	script.UseSupervisor()
	os.Exit(cli.Main())
}
