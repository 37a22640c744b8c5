package api

import "context"

// dropPrivateFiles comes before a delivery, for a home in which no gateway has done it as it started.
func (c *Call) dropPrivateFiles(ctx context.Context) {
	notes, err := c.App.DropPrivateFiles(ctx)
	if err != nil {
		notes = append(notes, "cannot look for private files in the registered skills: "+err.Error())
	}
	if c.Caller.Role != Admin {
		return
	}
	for _, note := range notes {
		c.warn("%s", note)
	}
}
