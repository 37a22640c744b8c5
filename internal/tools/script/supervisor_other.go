//go:build !linux

package script

// UseSupervisor does nothing, since only Linux lets a process adopt its orphaned descendants.
func UseSupervisor() {}
