//go:build unix

package chat

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// discardInput drops the input that is waiting on a raw terminal.
func discardInput(in *os.File) {
	buf := make([]byte, 4096)
	for hasInput(int(in.Fd())) {
		n, _ := in.Read(buf)
		if n == 0 {
			return
		}
	}
}

// hasInput reports whether a read would return at once. It uses select, because on macOS poll does
// not work on a terminal.
func hasInput(fd int) bool {
	for {
		var readable unix.FdSet
		readable.Set(fd)
		ready, err := unix.Select(fd+1, &readable, nil, nil, &unix.Timeval{})
		if !errors.Is(err, unix.EINTR) {
			return err == nil && ready > 0
		}
	}
}
