package install

import (
	"fmt"

	"github.com/knack/knack/internal/catalog"
)

// WarnOfShadowing adds to the preview of an install which namesakes on other shelves it would hide, or be hidden by.
func (o *Outcome) WarnOfShadowing(view *catalog.View, to Shelf) {
	if o.Validation == nil || o.Status != Installed && o.Status != Replaced && o.Status != Refused {
		return
	}

	name := o.Validation.Name
	for _, other := range view.Namesakes(name) {
		if other.Name != name || other.Danger != nil || other.Shelf.Path(".") == to.Location() {
			continue
		}

		format := "it will be shadowed by the %s skill of the same name at %s, which the agent gets instead"
		if view.Outranks(to.Location(), other) {
			format = "it will shadow the %s skill of the same name at %s, which the agent then does not get"
		}
		o.Warnings = append(o.Warnings, fmt.Sprintf(format, other.Tier, other.Location()))
	}
}
