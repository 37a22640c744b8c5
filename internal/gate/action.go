package gate

// An Action is what an operation does. Its kind decides which checks apply.
type Action struct {
	name string // in history
	kind actionKind
	// whole says that after a crash the next command makes the rest of the operation.
	whole bool
}

type actionKind int

const (
	fetching  actionKind = iota + 1 // brings in a third party's files
	editing                         // writes what a person or a model typed
	copying                         // puts a skill from one place in another
	removing                        // only takes away
	restoring                       // brings back what the shelf has held before
	moving                          // takes a skill from one shelf to another as it is
	curating                        // archives and merges what agents wrote
)

// The actions.
var (
	Install       = Action{name: "install", kind: fetching}
	Update        = Action{name: "update", kind: fetching}
	Import        = Action{name: "import", kind: fetching}
	Patch         = Action{name: "patch", kind: fetching}
	Unpatch       = Action{name: "unpatch", kind: fetching}
	InstallLocked = Action{name: "restore", kind: fetching}

	Create   = Action{name: "create", kind: editing}
	Start    = Action{name: "new", kind: editing}
	Fix      = Action{name: "fix", kind: editing}
	Edit     = Action{name: "edit", kind: editing}
	Override = Action{name: "override", kind: editing}
	Save     = Action{name: "save", kind: editing}
	approve  = Action{name: "approve", kind: editing}

	Promote  = Action{name: "promote", kind: copying}
	Register = Action{name: "register", kind: copying}
	Sync     = Action{name: "sync", kind: copying}
	Migrate  = Action{name: "migrate", kind: copying}

	Move = Action{name: "move", kind: moving}

	Remove = Action{name: "remove", kind: removing}
	Forget = Action{name: "forget", kind: removing}
	Delete = Action{name: "delete", kind: removing}

	undo            = Action{name: "undo", kind: restoring}
	Rollback        = Action{name: "rollback", kind: restoring}
	Unarchive       = Action{name: "restore", kind: restoring}
	CuratorRollback = Action{name: "rollback", kind: restoring, whole: true}

	CuratorRun = Action{name: "curator run", kind: curating, whole: true}
	Curate     = Action{name: "curate", kind: curating, whole: true}
)

// Name returns what history calls the action.
func (a Action) Name() string { return a.name }
