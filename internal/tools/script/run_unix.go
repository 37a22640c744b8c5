//go:build unix

package script

import (
	"crypto/rand"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// markVariable is in the environment of a program and of all that it starts, with a value for
// that one run. It finds a child that has left both its session and its parent.
const markVariable = "SKILL_RUN_ID"

// runSupervised is nil unless [UseSupervisor] has set it.
var runSupervised func(cmd *exec.Cmd, mark string) (exitStatus, error)

// A process is one row of the system's process table.
type process struct{ pid, parent int }

// run runs a program to its end, and then ends all that it started. The program has a session of
// its own, which also takes the terminal away, so that it cannot wait for a person.
func run(cmd *exec.Cmd) (exitStatus, error) {
	mark := markVariable + "=" + rand.Text()
	cmd.Env = append(cmd.Env, mark)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if runSupervised != nil {
		return runSupervised(cmd, mark)
	}

	cmd.Cancel = func() error {
		killRun(cmd.Process.Pid, mark)
		return nil
	}
	if err := cmd.Start(); err != nil {
		return exitStatus{}, err
	}
	_ = cmd.Wait() // the status says how the program ended
	killRun(cmd.Process.Pid, mark)

	status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
	return exitStatusOf(status), nil
}

func exitStatusOf(status syscall.WaitStatus) exitStatus {
	if status.Signaled() {
		return exitStatus{code: -1, signal: status.Signal().String()}
	}
	return exitStatus{code: status.ExitStatus()}
}

// killRun kills the processes that are in a session or have a mark, and their descendants.
// It looks again until it finds no new one, since any of them may fork meanwhile.
func killRun(session int, mark string) {
	killed := map[int]bool{}
	for foundNew := true; foundNew; {
		foundNew = false
		for _, pid := range membersOfRun(session, mark) {
			if !killed[pid] && syscall.Kill(pid, syscall.SIGKILL) == nil {
				foundNew = true
			}
			killed[pid] = true
		}
	}
	_ = syscall.Kill(-session, syscall.SIGKILL) // all that can be done where processes cannot be listed
}

func membersOfRun(session int, mark string) []int {
	var members []int
	children := map[int][]int{}
	for _, p := range processes() {
		itsSession, _ := unix.Getsid(p.pid) // the process may have ended
		if itsSession == session || hasVariable(p.pid, mark) {
			members = append(members, p.pid)
		} else {
			children[p.parent] = append(children[p.parent], p.pid)
		}
	}

	for i := 0; i < len(members); i++ {
		members = append(members, children[members[i]]...)
	}
	return members
}
