package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/server/console"
	"github.com/knack/knack/internal/server/gateway"
	"github.com/knack/knack/internal/server/openid"
	"github.com/knack/knack/internal/storage/s3"
	"github.com/knack/knack/internal/storage/store"
)

type serveOptions struct {
	session           *session
	listen, skillsDir string
	certificate, key  string
	hosts             []string
	verbose           bool
}

func newServe(s *session) *cobra.Command {
	opts := &serveOptions{session: s}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the gateway: skills over HTTP and MCP, and a web console",
		Long: `Run the gateway. Every route except /healthz needs a token. Set the admin token in
KNACK_ADMIN_TOKEN, with 20 characters or more. Otherwise the first start creates an admin
token, and prints it once.

The gateway stores its data in KNACK_HOME. To run several replicas, set KNACK_DATABASE_URL
to a PostgreSQL database and KNACK_BLOB_URL to an S3 bucket.`,
		Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			return runServe(ctx, opts)
		}),
	}

	flags := cmd.Flags()
	flags.StringVar(&opts.listen, "listen", "127.0.0.1:7455", "listen on this `HOST:PORT`")
	flags.StringVar(&opts.skillsDir, "skills-dir", "",
		"register the skills in this `DIR` at start, linked to their folders")
	flags.StringSliceVar(&opts.hosts, "allow-host", nil,
		"accept requests for these host `NAMES`, besides localhost and IP addresses")
	flags.StringVar(&opts.certificate, "tls-cert", "", "serve HTTPS with the certificate in this `FILE`")
	flags.StringVar(&opts.key, "tls-key", "", "read the certificate's private key from this `FILE`")
	flags.BoolVarP(&opts.verbose, "verbose", "v", false, "log every request, not only changes and failures")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

func runServe(ctx context.Context, opts *serveOptions) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	host, _, err := net.SplitHostPort(opts.listen)
	if err != nil {
		return usagef("--listen is HOST:PORT, such as 127.0.0.1:7455, not %.60q", opts.listen)
	}
	tlsConfig, scheme, err := opts.loadTLS()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", opts.listen)
	if err != nil {
		return fmt.Errorf("cannot listen on %s: %w; choose another address with --listen",
			opts.listen, errors.Unwrap(err))
	}
	defer listener.Close()

	log := opts.logger()
	service, err := opts.startService(ctx, log)
	if err != nil {
		return err
	}

	provider, err := openid.New(service.App.Config.OIDC, getenv("KNACK_OIDC_CLIENT_SECRET"))
	if err != nil {
		return err
	}

	out := opts.session.output
	address := scheme + "://" + listener.Addr().String()
	hosts := append([]string{host}, opts.hosts...)
	if isLoopback(listener.Addr()) {
		// Another host name means that a proxy brings requests from other machines.
		service.Personal = len(opts.hosts) == 0 && !service.App.Shared()

		// On any other address, standard output is likely a log that other people read.
		code, err := service.Link(ctx)
		if err != nil {
			return err
		}
		out.linef("The console, by a link that works once: %s%s", address, console.LinkTo(code))
	} else {
		name, _ := os.Hostname() // without a host name, --allow-host gives the names
		hosts = append(hosts, name)
		if tlsConfig == nil {
			log.Warn("tokens cross the network in the clear; use --tls-cert, or a proxy that has TLS")
		}
	}

	out.linef("knack is serving on %s", address)
	if err := out.flush(); err != nil {
		return err
	}
	server := gateway.New(gateway.Options{Service: service, Log: log, Hosts: hosts, OpenID: provider})
	return server.Serve(ctx, listener, tlsConfig)
}

func isLoopback(address net.Addr) bool {
	tcp, ok := address.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback()
}

// loadTLS returns no configuration, and the scheme "http", without --tls-cert.
func (opts *serveOptions) loadTLS() (_ *tls.Config, scheme string, err error) {
	if opts.certificate == "" {
		return nil, "http", nil
	}
	pair, err := tls.LoadX509KeyPair(opts.certificate, opts.key)
	if err != nil {
		return nil, "", fmt.Errorf("cannot use --tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, "https", nil
}

// logger writes JSON to standard error, or text if a person is watching.
func (opts *serveOptions) logger() *slog.Logger {
	handlerOptions := &slog.HandlerOptions{}
	if opts.verbose {
		handlerOptions.Level = slog.LevelDebug
	}

	stderr := opts.session.stderr
	if isTerminal(stderr) {
		return slog.New(slog.NewTextHandler(stderr, handlerOptions))
	}
	return slog.New(slog.NewJSONHandler(stderr, handlerOptions))
}

// startService checks the storage, registers the server's own skills, and makes sure that there is an admin.
func (opts *serveOptions) startService(ctx context.Context, log *slog.Logger) (*api.Service, error) {
	// The token is checked first, so that a bad one leaves nothing written.
	adminToken := getenv("KNACK_ADMIN_TOKEN")
	if err := api.CheckAdminToken(adminToken); err != nil {
		return nil, err
	}

	s := opts.session
	s.watch = true
	s.serving = true
	a, err := s.open()
	if err != nil {
		return nil, err
	}
	if err := a.Config.OIDC.Check(); err != nil {
		return nil, err
	}
	if err := checkArchives(a, log); err != nil {
		return nil, err
	}

	skillsDir := opts.skillsDir
	if skillsDir != "" {
		skillsDir, err = filepath.Abs(skillsDir)
		if err != nil {
			return nil, err
		}
	}
	notes, err := a.Seed(ctx, skillsDir)
	if err != nil {
		return nil, err
	}
	for _, note := range notes {
		log.Warn(note)
	}
	log.Info(a.Folders.TierNote(catalog.DefaultAgent), "database", a.Where(), "version", version())

	service := api.NewService(a, skillsDir, version())
	newToken, err := service.EnsureAdmin(ctx, adminToken)
	if errors.Is(err, store.ErrRevoked) {
		// Refusing to start would take the agents' skills away at the next restart.
		log.Warn("KNACK_ADMIN_TOKEN was revoked, and is ignored; set it to a new secret, or unset it")
		return service, nil
	}
	if newToken != "" {
		s.linef("The admin token, shown this once: %s", newToken)
	}
	return service, err
}

// checkArchives makes sure that a bucket can be used, and warns if replicas would have none.
func checkArchives(a *app.App, log *slog.Logger) error {
	if bucket, ok := a.Archives.(*s3.Bucket); ok {
		return bucket.Check()
	}
	if a.Shared() {
		log.Warn("archives are in this home, which other replicas cannot read; set KNACK_BLOB_URL")
	}
	return nil
}
