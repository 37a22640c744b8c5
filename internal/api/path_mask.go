package api

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/storage/disk"
)

// A pathMask hides the gateway's own folders from callers who are not admins. The zero value hides nothing.
type pathMask struct {
	paths *strings.Replacer // from a folder to its label
}

// pathMask returns the mask for the call's caller.
func (c *Call) pathMask(ctx context.Context) pathMask {
	if c.Caller.Role == Admin {
		return pathMask{}
	}
	cat, err := c.catalog(ctx)
	if err != nil {
		cat = catalog.New(nil, catalog.Settings{}) // knack's home still has a label
	}
	return pathMask{paths: c.folderLabels(cat)}
}

// public returns a path or a message as the caller may see it.
func (m pathMask) public(message string) string {
	if m.paths == nil {
		return message
	}
	return m.paths.Replace(message)
}

// publicError returns an error with the same status as err, and a message that the caller may see.
func (m pathMask) publicError(err error) error {
	if m.paths == nil || err == nil {
		return err
	}
	masked := *ErrorOf(err)
	masked.Detail.Message = m.public(masked.Detail.Message)
	return &masked
}

func (m pathMask) publicRow(row Row) Row {
	row.Path = m.public(row.Path)
	row.ShadowedBy = m.public(row.ShadowedBy)
	for i, warning := range row.Warnings {
		row.Warnings[i] = m.public(warning)
	}
	return row
}

// hidePaths takes the gateway's paths out of an outcome.
func (m pathMask) hidePaths(outcome *install.Outcome) {
	outcome.Path = m.public(outcome.Path)
	outcome.Error = m.public(outcome.Error)
	for i, warning := range outcome.Warnings {
		outcome.Warnings[i] = m.public(warning)
	}
	for i, problem := range outcome.Problems {
		// Its file may be a client's link, which no label covers.
		outcome.Problems[i].File = filepath.Base(problem.File)
		outcome.Problems[i].Message = m.public(problem.Message)
	}
	for i, link := range outcome.Links {
		outcome.Links[i].Path = "[" + link.Client + "]/" + filepath.Base(link.Path)
		outcome.Links[i].Error = m.public(link.Error)
	}
	if filepath.IsAbs(outcome.Source) || strings.HasPrefix(outcome.Source, "file://") {
		hideSource(outcome)
	}
}

// hideSource takes out the path of a source on the gateway, which a policy's refusal names too.
func hideSource(outcome *install.Outcome) {
	path := strings.TrimPrefix(outcome.Source, "file://")
	outcome.Source = "[gateway]/" + filepath.Base(path)

	label := strings.NewReplacer(disk.RealPath(path), outcome.Source, path, outcome.Source)
	outcome.Error = label.Replace(outcome.Error)
	for i, problem := range outcome.Problems {
		outcome.Problems[i].Message = label.Replace(problem.Message)
	}
}

// folderLabels replaces each folder that holds skills by its tier, as in [private]/deploy.
func (c *Call) folderLabels(cat *catalog.Catalog) *strings.Replacer {
	type folder struct{ path, label string }
	var folders []folder
	for _, layer := range cat.Layers() {
		folders = append(folders, folder{path: layer.Shelf.Path("."), label: string(layer.Tier)})
	}
	folders = append(folders,
		folder{path: c.App.Config.Commons.Path, label: string(catalog.Commons)},
		folder{path: c.App.CacheDir(), label: "cache"},
		folder{path: c.App.Home(), label: "home"},
	)

	// A replacer takes the first that matches, and one folder may lie inside another.
	slices.SortStableFunc(folders, func(a, b folder) int { return cmp.Compare(len(b.path), len(a.path)) })
	var pairs []string
	for _, f := range folders {
		if filepath.IsAbs(f.path) {
			pairs = append(pairs, f.path, "["+f.label+"]")
		}
	}
	return strings.NewReplacer(pairs...)
}
