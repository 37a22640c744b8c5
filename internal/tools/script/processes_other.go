//go:build unix && !linux && !darwin

package script

// processes returns nothing, since knack cannot list processes on this system.
func processes() []process { return nil }

func hasVariable(int, string) bool { return false }
