//go:build !unix

package source

import "os/exec"

func endWithChildren(*exec.Cmd) {}
