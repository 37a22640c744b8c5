//go:build !unix

package testkit

import (
	"os/exec"
	"testing"
)

func unprivileged(testing.TB, *exec.Cmd, string) {}
