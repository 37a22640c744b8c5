package script

import (
	"fmt"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// run puts a program in a job. Its children join the job, and Windows ends all of them once the
// job's handle is closed, even if that is because knack was killed.
func run(cmd *exec.Cmd) (exitStatus, error) {
	job, err := newJob()
	if err != nil {
		return exitStatus{}, fmt.Errorf("creating a job: %w", err)
	}
	defer windows.CloseHandle(job)

	if err := cmd.Start(); err != nil {
		return exitStatus{}, err
	}
	if err := join(job, cmd.Process.Pid); err != nil {
		_ = cmd.Process.Kill() // the process may have ended already
		_ = cmd.Wait()
		return exitStatus{}, fmt.Errorf("adding it to a job: %w", err)
	}

	_ = cmd.Wait() // the exit code says how the program ended
	return exitStatus{code: cmd.ProcessState.ExitCode()}, nil
}

func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}

	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		_ = windows.CloseHandle(job) // the first error is the one to tell
		return 0, err
	}
	return job, nil
}

func join(job windows.Handle, pid int) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	return windows.AssignProcessToJobObject(job, process)
}
