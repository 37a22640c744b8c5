package testkit

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
)

// BehindPgBouncer starts a PgBouncer with its default settings and a pool mode, and returns the URL that leads
// through it to a database of p. It needs pgbouncer on PATH.
func (p Postgres) BehindPgBouncer(database, mode string) string {
	const settings = `[databases]
* = host=127.0.0.1 port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = trust
auth_file = users.txt
pool_mode = %s
`
	s, dir := newService(p.t, "pgbouncer", "install Debian's package pgbouncer, and put /usr/sbin on PATH")
	_, serverPort, _ := net.SplitHostPort(p.Address)
	_, port, _ := net.SplitHostPort(s.Address)
	Write(p.t, dir, Files{"pgbouncer.ini": fmt.Sprintf(settings, serverPort, port, mode), "users.txt": `"knack" ""`})

	s.command = func() *exec.Cmd {
		cmd := exec.Command("pgbouncer", "pgbouncer.ini")
		cmd.Dir = dir
		unprivileged(p.t, cmd, dir)
		return cmd
	}
	s.stop = os.Kill
	s.ready = func() error {
		conn, err := net.Dial("tcp", s.Address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	s.Start()
	return strings.Replace(database, p.Address, s.Address, 1)
}
