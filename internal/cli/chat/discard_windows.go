package chat

import (
	"os"

	"golang.org/x/sys/windows"
)

func discardInput(in *os.File) {
	_ = windows.FlushConsoleInputBuffer(windows.Handle(in.Fd())) // it fails only for what is no console
}
