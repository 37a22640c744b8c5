package sandbox

import (
	"encoding/json"
	"fmt"
	"maps"
)

const manifestVersion = 1

// A Manifest says whose a sandbox is, and what it has been given.
type Manifest struct {
	Version      int               `json:"version"`
	Installation string            `json:"installation"`
	Agent        string            `json:"agent"`
	Revision     int64             `json:"revision"`
	Skills       map[string]string `json:"skills" doc:"The revision of each, by its path."`
}

// parseManifest returns nil for data that is no manifest, and leaves out paths that knack cannot have written.
// A later version need not fit the struct: its number is enough to refuse it.
func parseManifest(data []byte) *Manifest {
	var m Manifest
	err := json.Unmarshal(data, &m)
	isDamaged := err != nil && m.Version <= manifestVersion
	if m.Version < 1 || isDamaged {
		return nil
	}

	maps.DeleteFunc(m.Skills, func(p, _ string) bool { return !isSkillPath(p) })
	return &m
}

func (m Manifest) encode() []byte {
	m.Version = manifestVersion
	data, _ := json.Marshal(m) // plain data
	return append(data, '\n')
}

// A Plan is the state that a sandbox should be in, and what the database knows of its past.
type Plan struct {
	Manifest
	Keep      []string `json:"keep,omitempty" doc:"Paths whose source cannot be read. They stay as they are."`
	Delivered int64    `json:"delivered" doc:"The last revision that arrived."`
	Sent      int64    `json:"sent" doc:"The highest that was ever sent."`
	Check     bool     `json:"check,omitempty" doc:"Read the content, and do not believe the manifest."`
	Adopt     bool     `json:"adopt,omitempty"`
}

// checkOwnership refuses to change a sandbox whose manifest this database did not write for this agent.
// That keeps a lost or wrong database from emptying the sandbox.
func (p *Plan) checkOwnership(m *Manifest) error {
	switch {
	case m == nil:
		return nil
	case m.Version > manifestVersion:
		return fmt.Errorf("the sandbox's skills were put there by a newer knack, so they were left alone; "+
			"upgrade this one, or remove %s there", manifestFile)
	case p.Adopt:
		return nil
	case m.Installation != p.Installation:
		return p.wrongDatabase("came from another installation's database")
	case m.Agent != p.Agent:
		return fmt.Errorf("the sandbox's skills are those of the agent %.64q, so they were left alone; "+
			"check the token, or to give it to %s, run: knack fleet sync --adopt --agent %[2]s", m.Agent, p.Agent)
	case m.Revision > p.Sent:
		why := fmt.Sprintf("are at revision %d, which is newer than this database's %d", m.Revision, p.Sent)
		return p.wrongDatabase(why)
	}
	return nil
}

func (p *Plan) wrongDatabase(why string) error {
	return fmt.Errorf("the sandbox's skills %s, so they were left alone; "+
		"if this database is the right one, run: knack fleet sync --adopt --agent %s", why, p.Agent)
}
