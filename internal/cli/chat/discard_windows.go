package chat

import (
	"os"

	"golang.org/x/sys/windows"
)

// discardInput drops the input that is waiting on a console.
func discardInput(in *os.File) {
	_ = windows.FlushConsoleInputBuffer(windows.Handle(in.Fd())) // fails only if in is not a console
}
