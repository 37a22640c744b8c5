//go:build !unix

package script

import "os/exec"

// inOwnGroup does nothing here, so only the program itself is ended.
func inOwnGroup(*exec.Cmd) {}
