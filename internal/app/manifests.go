package app

import (
	"github.com/knack/knack/internal/fleet/manifest"
)

// FleetReader returns what reads a source for the registry. It creates no database.
func (a *App) FleetReader() (manifest.Reader, error) {
	policies, err := a.Gates.WithoutStore().PoliciesIn("")
	if err != nil {
		return manifest.Reader{}, err
	}

	fetcher := a.newFetcher()
	fetcher.Policies = policies
	workDir := a.Folders.Places().WorkDir
	return manifest.Reader{Fetcher: fetcher, WorkDir: workDir, TrustOf: a.Catalogs.ThirdPartyTrust}, nil
}
