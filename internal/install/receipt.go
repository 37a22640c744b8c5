package install

import (
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text/fault"
)

// DamagedReceipt returns an error that names a skill's unreadable receipt, and says how to get another.
func (s Shelf) DamagedReceipt(name string, locked bool) error {
	path := origin.ReceiptPath(s.Location(), name)
	if locked {
		return fault.Hintf(fault.Invalidf("its receipt %s is damaged", path),
			"to write it again from the lock, run: knack install %s", name)
	}

	flags := "--force"
	switch s.Scope {
	case Private:
		flags += " -g"
	case Library:
		flags += " --library"
	}
	damaged := fault.Invalidf("its receipt %s is damaged, so its source is not known", path)
	return fault.Hintf(damaged, "to install it again, "+
		"which keeps your edits only in history, run: knack install %s %s --source SOURCE", flags, name)
}
