package script

import (
	"bytes"

	"golang.org/x/sys/unix"
)

// processes lists the processes that the kernel shows, which are none if it refuses.
func processes() []process {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.all")

	var all []process
	for i := range table {
		if pid := int(table[i].Proc.P_pid); pid > 0 {
			all = append(all, process{pid: pid, parent: int(table[i].Eproc.Ppid)})
		}
	}
	return all
}

// hasVariable reports whether a process was started with "NAME=value" in its environment.
func hasVariable(pid int, variable string) bool {
	argumentsAndEnvironment, _ := unix.SysctlRaw("kern.procargs2", pid) // fails for other users
	return bytes.Contains(argumentsAndEnvironment, []byte(variable))
}
