// Knack gives AI agents their skills. Run "knack --help" for its commands.
package main

import (
	"os"

	"github.com/knack/knack/internal/cli"
)

func main() { os.Exit(cli.Main()) }
