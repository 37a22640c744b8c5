package client

import "strings"

// ServerName is the name of knack's MCP server in a client's settings.
const ServerName = "knack"

// A Server is the command with which a client starts knack.
type Server struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

// Connect plans to put a server in the user's or the project's settings for the client. With a nil
// server, it plans to take knack out.
//
// Everything else in the file stays as it is, including other fields of knack's own entry. Flags
// that the user added to that entry are kept, and Connect appends them to server.Args.
func (c *Client) Connect(p Places, inProject bool, server *Server) (*Edit, error) {
	files := settingsFiles{user: c.UserSettings(p), project: c.projectSettings}
	return c.planEdit(p, inProject, files, c.serverRewrite(server))
}

// Connected reports whether the user's or the project's settings have knack's server.
func (c *Client) Connected(p Places) bool {
	return c.ConnectedIn(p, false) || c.ConnectedIn(p, true)
}

// ConnectedIn is Connected for one of the two files. A file that cannot be read counts as not having the server.
func (c *Client) ConnectedIn(p Places, inProject bool) bool {
	removal, err := c.Connect(p, inProject, nil)
	return err == nil && removal.Changed()
}

// UserSettings returns the file that has the user's MCP servers, or "" if the user's home is unknown.
func (c *Client) UserSettings(p Places) string { return c.userSettings(c, p) }

// serverRewrite returns the rewrite that sets knack's server, or removes it if server is nil.
func (c *Client) serverRewrite(server *Server) rewrite {
	return func(src string) (string, error) {
		if strings.HasSuffix(c.projectSettings, ".toml") {
			return editTOMLServer(src, c.serversKey, server)
		}
		return editJSONServer(src, c.serversKey, server)
	}
}
