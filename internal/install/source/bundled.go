package source

import (
	_ "embed"
	"maps"
	"slices"
)

// BundledTap is the name of the registry that ships with knack.
const BundledTap = "bundled"

//go:embed registry.json
var bundledRegistry []byte

// A bundledEntry pins a skill to the commit and the content that were scanned.
type bundledEntry struct {
	Source      string
	Description string
	Path        string
	Commit      string
	Revision    string
}

// Bundled returns the offers of the registry that ships with knack, sorted by name.
func Bundled() []Offer {
	entries, _ := decodeJSON[map[string]bundledEntry](bundledRegistry) // a test checks the embedded file

	var offers []Offer
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entry := entries[name]
		offers = append(offers, Offer{
			Name:        name,
			Description: entry.Description,
			Tap:         BundledTap,
			Spec:        Spec{Kind: Git, Location: entry.Source, Path: entry.Path, Commit: entry.Commit},
			Revision:    entry.Revision,
			Trusted:     true,
		})
	}
	return offers
}
