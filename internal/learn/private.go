package learn

import (
	"errors"
	"path"
	"strings"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/text/fault"
)

// refusePrivate keeps a model's edit away from a skill's private files. It would overwrite
// one, and whether old is found in one would tell the model what the file holds.
func (a *Author) refusePrivate(e author.Patch, who catalog.Audience) error {
	loaded, err := a.View.Load(e.Name, who)
	_, isNew := errors.AsType[*catalog.NotFoundError](err)
	if err != nil && !isNew {
		return err
	}

	if e.File != "" && !isNew {
		_, err = loaded.ReadForModel(e.File)
		if errors.Is(err, catalog.ErrHoldsCredential) {
			return err
		}
	}

	names := []string{e.File}
	for _, f := range e.Files {
		names = append(names, f.Path)
	}
	for _, name := range names {
		clean := path.Clean(strings.ReplaceAll(name, `\`, "/"))
		refused := private.ByName(clean, false) != ""
		if !refused && !isNew {
			refused, err = loaded.Guards(clean)
			if err != nil {
				return err
			}
		}
		if refused {
			return fault.Forbiddenf("%.200q is the user's to write, as environment files, ignored files "+
				"and the rules that ignore them are; show them the change to make", name)
		}
	}
	return nil
}
