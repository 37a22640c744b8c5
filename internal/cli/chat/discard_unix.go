//go:build unix

package chat

import (
	"os"

	"golang.org/x/sys/unix"
)

// discardInput drops what waits on a raw terminal.
func discardInput(in *os.File) {
	fd, buf := int(in.Fd()), make([]byte, 4096)
	for {
		var waiting unix.FdSet // macOS cannot poll a terminal
		waiting.Set(fd)
		switch n, err := unix.Select(fd+1, &waiting, nil, nil, &unix.Timeval{}); {
		case err == unix.EINTR: //nolint:errorlint // a bare errno
		case err != nil || n == 0:
			return
		default:
			if n, _ := in.Read(buf); n == 0 {
				return
			}
		}
	}
}
