//go:build !unix

package source

import "os/exec"

// endWithChildren does nothing on a system that has no process groups.
func endWithChildren(*exec.Cmd) {}
