package script

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A supervisor is a second copy of this executable, which stands between knack and one program.
// It is a subreaper: Linux makes it the parent of each of the program's descendants that is
// orphaned. So none can get out of its reach by setsid, a double fork or an emptied environment.
const (
	self              = "/proc/self/exe"
	supervisorCommand = "__supervise"

	// The supervisor's two pipes. Knack closes the lifeline to end the run, as does its own death.
	lifelineFD = 3
	reportFD   = 4

	// supervisorTimeout is how long a supervisor gets to end a run, before it is killed itself.
	supervisorTimeout = 3 * time.Second
)

// A report is what a supervisor writes once nothing of the run is left.
type report struct {
	Status     syscall.WaitStatus
	StartError string
}

// UseSupervisor must be the first call in main. In a process that was started as a supervisor it
// does that job and exits; in any other it lets later runs start one. A Go program that embeds
// knack does not call it, since a second copy of that program might do anything.
func UseSupervisor() {
	if len(os.Args) < 3 || os.Args[1] != supervisorCommand {
		if _, err := os.Stat(self); err == nil {
			runSupervised = throughSupervisor
		}
		return
	}

	syscall.CloseOnExec(lifelineFD)
	syscall.CloseOnExec(reportFD)
	status, err := supervise(os.Args[2:], os.NewFile(lifelineFD, "lifeline"))

	result := report{Status: status}
	if err != nil {
		result.StartError = err.Error()
	}
	_ = json.NewEncoder(os.NewFile(reportFD, "report")).Encode(result) // knack may be gone
	os.Exit(0)
}

// throughSupervisor runs a program below a supervisor, and returns the status that the supervisor reports.
func throughSupervisor(cmd *exec.Cmd, mark string) (exitStatus, error) {
	theirLifeline, lifeline, err := os.Pipe()
	if err != nil {
		return exitStatus{}, err
	}
	defer theirLifeline.Close()
	defer lifeline.Close()

	reports, theirReports, err := os.Pipe()
	if err != nil {
		return exitStatus{}, err
	}
	defer reports.Close()

	cmd.Args = append([]string{os.Args[0], supervisorCommand, cmd.Path}, cmd.Args[1:]...)
	cmd.Path = self
	cmd.ExtraFiles = []*os.File{theirLifeline, theirReports}
	cmd.Cancel = lifeline.Close
	cmd.WaitDelay = supervisorTimeout
	err = cmd.Start()
	theirReports.Close()
	if err != nil {
		return exitStatus{}, err
	}
	_ = cmd.Wait() // the report says how the program ended

	var result report
	if json.NewDecoder(reports).Decode(&result) != nil { // the supervisor was killed
		killRun(cmd.Process.Pid, mark)
		result.Status = syscall.WaitStatus(syscall.SIGKILL)
	}
	if result.StartError != "" {
		return exitStatus{}, errors.New(result.StartError)
	}
	return exitStatusOf(result.Status), nil
}

// supervise runs a program until it exits or the lifeline is closed, and ends all its descendants.
func supervise(argv []string, lifeline io.Reader) (syscall.WaitStatus, error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, os.NewSyscallError("prctl", err)
	}

	// A signal to every knack process must not end the supervisor before the program.
	stopped := make(chan os.Signal, 1)
	signal.Notify(stopped, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT)

	// In a session of its own, the program can signal its whole group and not hit the supervisor.
	program, err := syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{
		Env:   os.Environ(),
		Files: []uintptr{0, 1, 2},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		return 0, err
	}

	childEnded := make(chan os.Signal, 1)
	signal.Notify(childEnded, syscall.SIGCHLD)
	cut := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, lifeline) // nothing is written to it
		close(cut)
	}()

	// All reaping is done on this goroutine, so that no ID is reused between finding and killing.
	status := syscall.WaitStatus(syscall.SIGKILL) // unless the program ends by itself
	var lastOutput <-chan time.Time
	for {
		var ended syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &ended, syscall.WNOHANG, nil)
		switch {
		case errors.Is(err, syscall.ECHILD):
			return status, nil
		case pid == program:
			status = ended
			lastOutput = time.After(outputDelay)
			continue
		case pid > 0:
			continue
		}

		select {
		case <-childEnded:
			continue
		case <-lastOutput:
		case <-stopped:
		case <-cut:
		}
		_ = syscall.Kill(-program, syscall.SIGKILL) // most of them at once
		killChildren()
		return status, nil
	}
}

// killChildren kills a generation at a time, since the children of each become the supervisor's.
// It leaves only those that it may not signal, such as a command under sudo.
func killChildren() {
	for {
		var killed []int
		for _, p := range processes() {
			if p.parent == os.Getpid() && syscall.Kill(p.pid, syscall.SIGKILL) == nil {
				killed = append(killed, p.pid)
			}
		}
		if len(killed) == 0 {
			return
		}
		for _, pid := range killed {
			_, _ = syscall.Wait4(pid, nil, 0, nil) // one that is missed is found again
		}
	}
}
