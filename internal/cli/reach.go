package cli

import (
	"errors"
	"fmt"
	"net/url"

	"github.com/spf13/cobra"
)

// A reach says where a command can act. A subcommand has its parent's, unless it has its own.
type reach string

const (
	// hereOnly, the default, refuses when a gateway was meant, so as not to act here by mistake.
	hereOnly reach = "here"
	// anywhere acts on the gateway of --server or KNACK_SERVER, and otherwise here.
	anywhere reach = "anywhere"
	// thisMachine is about files or this machine, whatever KNACK_SERVER says.
	thisMachine reach = "machine"
	// whenAsked is about files, whatever KNACK_SERVER says, and acts on a gateway only with --server.
	whenAsked reach = "asked"
	// asClient is thisMachine with --client, and otherwise hereOnly. A client that 'knack connect'
	// has set up inherits whatever its shell exports.
	asClient reach = "client"
)

const reachAnnotation = "reach"

// acts gives a command its reach.
func acts(r reach, cmd *cobra.Command) *cobra.Command {
	return annotate(cmd, reachAnnotation, string(r))
}

func annotate(cmd *cobra.Command, key, value string) *cobra.Command {
	if cmd.Annotations == nil {
		cmd.Annotations = map[string]string{}
	}
	cmd.Annotations[key] = value
	return cmd
}

func reachOf(cmd *cobra.Command) reach {
	for ; cmd != nil; cmd = cmd.Parent() {
		if r, ok := cmd.Annotations[reachAnnotation]; ok {
			return reach(r)
		}
	}
	return hereOnly
}

// chooseServer decides whether a command acts here or on a gateway.
func (s *session) chooseServer(cmd *cobra.Command) error {
	r := reachOf(cmd)
	hasDir := cmd.Flags().Changed("dir")
	namesFiles := hasDir || s.refsFile != "" || s.clientID != "" && r == anywhere
	servesClient := r == asClient && s.clientID != ""
	ignoresEnvironment := r == thisMachine || r == whenAsked || servesClient || hasDir

	if !cmd.Flags().Changed("server") && !ignoresEnvironment {
		s.server = getenv("KNACK_SERVER")
	}
	if s.server == "" {
		return nil
	}

	const wayOut = "to act here, leave out --server and KNACK_SERVER, or give --server="
	if r == thisMachine {
		return fmt.Errorf("'%s' cannot act on a gateway, since it is about this machine and its files; %s",
			cmd.CommandPath(), wayOut)
	}
	if r != anywhere && r != whenAsked {
		return fmt.Errorf("'%s' cannot act on a gateway; %s", cmd.CommandPath(), wayOut)
	}
	if namesFiles {
		return fmt.Errorf("--dir, --refs and --client are about this machine, and cannot act on a gateway; %s", wayOut)
	}

	return checkServerURL(s.server)
}

func checkServerURL(server string) error {
	u, err := url.Parse(server)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil {
		return errors.New("--server takes a URL such as http://127.0.0.1:7455, with the token in KNACK_TOKEN")
	}
	return nil
}
