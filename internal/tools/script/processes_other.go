//go:build unix && !linux && !darwin

package script

// processes cannot list any here.
func processes() []process { return nil }

func hasVariable(int, string) bool { return false }
