package testkit

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// A Service is a real server on loopback, which a test can stop and start.
type Service struct {
	Address string

	t       testing.TB
	command func() *exec.Cmd
	stop    os.Signal
	ready   func() error
	running *exec.Cmd
	count   atomic.Int64
}

// newService skips the test if a program is not on PATH.
func newService(t testing.TB, program, howToGet string) (s *Service, dir string) {
	if _, err := exec.LookPath(program); err != nil {
		Lacking(t, program, howToGet)
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	Must(t, l.Close())
	dir, err = os.MkdirTemp("", program) //nolint:usetesting // another user must be able to reach it
	Must(t, err)
	s = &Service{t: t, Address: l.Addr().String()}
	t.Cleanup(func() {
		s.Stop()
		os.RemoveAll(dir)
	})
	return s, dir
}

// Start returns once the server answers.
func (s *Service) Start() {
	s.running = s.command()
	Must(s.t, s.running.Start())
	Eventually(s.t, s.ready)
}

// Stop returns once the server has ended.
func (s *Service) Stop() {
	if s.running != nil {
		_ = s.running.Process.Signal(s.stop) // it may have ended already
		_ = s.running.Wait()                 // which reports that signal
		s.running = nil
	}
}

// Signal sends the server a signal.
func (s *Service) Signal(signal os.Signal) { Must(s.t, s.running.Process.Signal(signal)) }

// Eventually waits until something succeeds. Its limit is for a test that would hang, and measures nothing.
func Eventually(t testing.TB, try func() error) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for {
		err := try()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// A Postgres is a cluster of its own.
type Postgres struct{ *Service }

// StartPostgres needs postgres and initdb on PATH.
func StartPostgres(t testing.TB) Postgres {
	s, dir := newService(t, "postgres", "put the bin folder of PostgreSQL's server on PATH")
	as := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(program, append([]string{"-D", dir}, args...)...)
		cmd.Dir = dir
		unprivileged(t, cmd, dir)
		return cmd
	}
	initdb := as("initdb", "--auth=trust", "--username=knack", "--no-sync", "--encoding=UTF8", "--locale=C")
	out, err := initdb.CombinedOutput()
	if err != nil {
		t.Fatalf("initdb: %v: %s", err, out)
	}
	p := Postgres{Service: s}
	_, port, _ := net.SplitHostPort(s.Address)
	s.command = func() *exec.Cmd { return as("postgres", "-F", "-h", "127.0.0.1", "-p", port, "-k", "") }
	s.stop = os.Interrupt
	s.ready = func() error { return p.exec("SELECT 1") }
	s.Start()
	return p
}

func (p Postgres) exec(statement string) error {
	conn, err := pgx.Connect(p.t.Context(), "postgres://knack@"+p.Address+"/postgres")
	if err != nil {
		return err
	}
	defer conn.Close(p.t.Context())
	_, err = conn.Exec(p.t.Context(), statement)
	return err
}

// Database returns the URL of a new, empty database.
func (p Postgres) Database() string {
	name := fmt.Sprint("test", p.count.Add(1))
	Must(p.t, p.exec("CREATE DATABASE "+name))
	return "postgres://knack@" + p.Address + "/" + name
}

// A MinIO is an S3 server of its own.
type MinIO struct {
	*Service
	Client *minio.Client
}

// S3Key is both the access key and the secret key of a MinIO.
const S3Key = "not-a-secret"

// StartMinIO needs minio on PATH.
func StartMinIO(t testing.TB) MinIO {
	s, dir := newService(t, "minio", "put MinIO's server on PATH")
	opts := &minio.Options{Creds: credentials.NewStaticV4(S3Key, S3Key, ""), Region: "us-east-1", MaxRetries: 1}
	client, err := minio.New(s.Address, opts)
	Must(t, err)
	s.command = func() *exec.Cmd {
		cmd := exec.Command("minio", "server", "--quiet", "--address", s.Address,
			"--certs-dir", filepath.Join(dir, "certs"), filepath.Join(dir, "data"))
		cmd.Env = []string{
			"HOME=" + dir, "PATH=" + os.Getenv("PATH"),
			"MINIO_ROOT_USER=" + S3Key, "MINIO_ROOT_PASSWORD=" + S3Key,
			"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off",
		}
		return cmd
	}
	s.stop = os.Kill
	s.ready = func() error {
		_, err := client.ListBuckets(t.Context())
		return err
	}
	s.Start()
	return MinIO{Service: s, Client: client}
}

// Bucket returns the name and the URL of a new, empty bucket.
func (m MinIO) Bucket() (name, url string) {
	name = fmt.Sprint("test", m.count.Add(1))
	Must(m.t, m.Client.MakeBucket(m.t.Context(), name, minio.MakeBucketOptions{}))
	return name, "s3://" + name + "/skills?endpoint=http://" + m.Address
}
