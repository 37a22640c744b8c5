package script

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
)

// processes lists the processes that /proc shows, which are none if it is not mounted.
func processes() []process {
	entries, _ := os.ReadDir("/proc")

	var all []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)) // the process may have ended

		// The line is "pid (name) state parent ...", and the name may hold anything.
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) < 2 {
			continue
		}
		parent, _ := strconv.Atoi(string(fields[1]))
		all = append(all, process{pid: pid, parent: parent})
	}
	return all
}

// hasVariable reports whether a process was started with "NAME=value" in its environment.
func hasVariable(pid int, variable string) bool {
	environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)) // fails for other users
	return bytes.Contains(environment, []byte(variable))
}
