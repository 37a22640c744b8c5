package console

// A navLink is an entry of the sidebar, or a tab of the Fleet section.
type navLink struct {
	ID        string
	Label     string
	Page      string // relative to the agent's base address
	AdminOnly bool
	Current   bool
	Count     int // shown as a badge unless it is 0
}

const (
	sectionLibrary  = "library"
	sectionInbox    = "inbox"
	sectionInstall  = "install"
	sectionConnect  = "connect"
	sectionFleet    = "fleet"
	sectionCurator  = "curator"
	sectionHistory  = "history"
	sectionSettings = "settings"

	tabSkills  = "skills"
	tabAgents  = "agents"
	tabGroups  = "groups"
	tabCommons = "commons"
)

var mainLinks = []navLink{
	{ID: sectionLibrary, Label: "Library", Page: ""},
	{ID: sectionInbox, Label: "Inbox", Page: "inbox"},
	{ID: sectionInstall, Label: "Install", Page: "install", AdminOnly: true},
	{ID: sectionConnect, Label: "Connect", Page: "connect", AdminOnly: true},
	{ID: sectionFleet, Label: "Fleet", Page: "fleet"},
	{ID: sectionCurator, Label: "Curator", Page: "curator"},
	{ID: sectionHistory, Label: "History", Page: "history"},
	{ID: sectionSettings, Label: "Settings", Page: "settings"},
}

var fleetLinks = []navLink{
	{ID: tabSkills, Label: "Skills", Page: "fleet"},
	{ID: tabAgents, Label: "Agents", Page: "fleet/agents"},
	{ID: tabGroups, Label: "Groups", Page: "fleet/groups", AdminOnly: true},
	{ID: tabCommons, Label: "Commons", Page: "fleet/commons", AdminOnly: true},
}

// MainLinks returns the sidebar's links for this person and page.
func (f frame) MainLinks() []navLink { return f.links(mainLinks, f.Section) }

// FleetLinks returns the tabs of the Fleet section for this person and page.
func (f frame) FleetLinks() []navLink { return f.links(fleetLinks, f.FleetTab) }

func (f frame) links(all []navLink, current string) []navLink {
	var links []navLink
	for _, link := range all {
		if link.AdminOnly && !f.Admin {
			continue
		}
		link.Current = link.ID == current
		if link.ID == sectionInbox {
			link.Count = f.Waiting
		}
		links = append(links, link)
	}
	return links
}
