package install

import (
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text/fault"
)

// DamagedReceipt returns an error that names a skill's unreadable receipt, and says how to get another.
func (s Shelf) DamagedReceipt(name string, locked bool) error {
	path := origin.ReceiptPath(s.Location(), name)
	if locked {
		return fault.Invalidf("its receipt %s is damaged; "+
			"to write it again from the lock, run: knack install %s", path, name)
	}

	flags := "--force"
	switch s.Scope {
	case Private:
		flags += " -g"
	case Library:
		flags += " --library"
	}
	return fault.Invalidf("its receipt %s is damaged, so its source is not known; to install it again, "+
		"which keeps your edits only in history, run: knack install %s %s --source SOURCE", path, flags, name)
}
