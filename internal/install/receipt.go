package install

import (
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text/fault"
)

// DamagedReceipt says which file that is, and how to get another.
func (s Shelf) DamagedReceipt(name string, locked bool) error {
	path := origin.ReceiptPath(s.Location(), name)
	if locked {
		return fault.Invalidf("its receipt %s is damaged; to write it again from the lock, run: knack install %s", path, name)
	}
	where := map[ShelfKind]string{Private: " -g", Unseen: " --library"}[s.Scope]
	return fault.Invalidf("its receipt %s is damaged, so its source is not known; to install it again, which keeps your edits only in history, run: knack install --force%s %s --source SOURCE", path, where, name)
}
