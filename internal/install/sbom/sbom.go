// Package sbom writes a software bill of materials for skills, in CycloneDX 1.6.
//
// A document has no time and no serial number, so the same skills always give the same bytes.
package sbom

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"strings"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/package-url/packageurl-go"

	"github.com/knack/knack/internal/install/source"
)

// An Inventory is what a bill of materials is made from.
type Inventory struct {
	// Subject is the project or the agent that has the skills.
	Subject string        `json:"subject"`
	Skills  []ListedSkill `json:"skills"`
}

// A ListedSkill is one item of an [Inventory].
type ListedSkill struct {
	Name string `json:"name"`
	// Path tells namesakes apart. It has slashes, and does not depend on where the project is.
	Path        string `json:"path"`
	Description string `json:"description,omitempty"`
	License     string `json:"license,omitempty"`
	// Digest is of the files that are there, or else of those that the lock names.
	Digest string `json:"digest,omitempty"`
	// Status and Verdict are what verify found.
	Status  string `json:"status"`
	Verdict string `json:"verdict,omitempty"`
	// Origin is nil for a skill that was not installed from a source.
	Origin *Provenance `json:"origin,omitempty"`
	// Needs are the names of skills in the same folder.
	Needs []string `json:"needs,omitempty"`
}

// A Provenance says where a skill was installed from.
type Provenance struct {
	Kind   source.Kind `json:"kind"`
	Source string      `json:"source"`
	Path   string      `json:"path,omitempty"` // in the source
	Commit string      `json:"commit,omitempty"`
	Tag    string      `json:"tag,omitempty"`
	Signer string      `json:"signer,omitempty"`
	// Patch is the path of the team's patch file.
	Patch string `json:"patch,omitempty"`
}

// Encode returns the document for an inventory. The version is knack's own.
func Encode(inventory Inventory, version string) (json.RawMessage, error) {
	const subjectRef = "subject:" // no skill's path ends with a colon

	skills := slices.SortedFunc(slices.Values(inventory.Skills), func(a, b ListedSkill) int {
		return strings.Compare(a.Path, b.Path)
	})
	isListed := map[string]bool{}
	for _, s := range skills {
		isListed[s.Path] = true
	}

	components := make([]cdx.Component, len(skills))
	paths := make([]string, len(skills))
	var dependencies []cdx.Dependency
	for i, s := range skills {
		components[i] = s.component()
		paths[i] = s.Path
		dependencies = append(dependencies, s.dependency(isListed))
	}
	dependencies = append(dependencies, cdx.Dependency{Ref: subjectRef, Dependencies: &paths})

	knack := cdx.Component{Type: cdx.ComponentTypeApplication, Name: "knack", Version: version}
	bom := cdx.NewBOM()
	bom.Metadata = &cdx.Metadata{
		Tools:     &cdx.ToolsChoice{Components: &[]cdx.Component{knack}},
		Component: &cdx.Component{BOMRef: subjectRef, Type: cdx.ComponentTypeApplication, Name: inventory.Subject},
	}
	bom.Components = &components
	bom.Dependencies = &dependencies

	var document bytes.Buffer
	err := cdx.NewBOMEncoder(&document, cdx.BOMFileFormatJSON).EncodeVersion(bom, cdx.SpecVersion1_6)
	return document.Bytes(), err
}

func (s ListedSkill) component() cdx.Component {
	c := cdx.Component{
		BOMRef:      s.Path,
		Type:        cdx.ComponentTypeLibrary,
		Name:        s.Name,
		Description: s.Description,
		Properties:  s.properties(),
	}
	if hex, ok := strings.CutPrefix(s.Digest, "sha256:"); ok {
		c.Hashes = &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: hex}}
	}
	if s.License != "" {
		// A header's licence is free text, such as "See LICENSE.txt", so it cannot be given as an SPDX ID.
		c.Licenses = &cdx.Licenses{{License: &cdx.License{Name: s.License}}}
	}
	if s.Origin == nil {
		return c
	}

	c.Version = cmp.Or(s.Origin.Tag, s.Origin.Commit)
	c.PackageURL = s.packageURL()
	c.ExternalReferences = s.Origin.references()
	if s.Origin.Patch != "" {
		diff := &cdx.Diff{URL: (&url.URL{Path: s.Origin.Patch}).String()}
		c.Pedigree = &cdx.Pedigree{Patches: &[]cdx.Patch{{Type: cdx.PatchTypeUnofficial, Diff: diff}}}
	}
	return c
}

func (s ListedSkill) properties() *[]cdx.Property {
	all := []cdx.Property{
		{Name: "knack:path", Value: s.Path},
		{Name: "knack:status", Value: s.Status},
		{Name: "knack:scan", Value: s.Verdict},
	}
	if s.Origin != nil {
		all = append(all,
			cdx.Property{Name: "knack:source", Value: s.Origin.Source},
			cdx.Property{Name: "knack:signer", Value: s.Origin.Signer},
		)
	}
	all = slices.DeleteFunc(all, func(p cdx.Property) bool { return p.Value == "" })
	return &all
}

// dependency leaves out a need that is not listed, since a document may refer only to its own components.
func (s ListedSkill) dependency(isListed map[string]bool) cdx.Dependency {
	needs := []string{}
	for _, name := range s.Needs {
		beside := path.Join(path.Dir(s.Path), name)
		if isListed[beside] && !slices.Contains(needs, beside) {
			needs = append(needs, beside)
		}
	}
	return cdx.Dependency{Ref: s.Path, Dependencies: &needs}
}

// packageURL uses the type github where it can, since that is what databases of advisories look up.
func (s ListedSkill) packageURL() string {
	purl := packageurl.PackageURL{Type: packageurl.TypeGeneric, Name: s.Name, Version: s.Origin.Commit}
	if s.Origin.Path != "." {
		purl.Subpath = s.Origin.Path
	}

	address := s.Origin.webAddress()
	if address == nil {
		return purl.ToString()
	}
	owner, repository, _ := strings.Cut(strings.Trim(address.Path, "/"), "/")
	switch {
	case s.Origin.Kind != source.Git:
		purl.Qualifiers = packageurl.QualifiersFromMap(map[string]string{"download_url": address.String()})
	case address.Host == "github.com" && repository != "":
		purl.Type = packageurl.TypeGithub
		purl.Namespace = strings.ToLower(owner)
		purl.Name = strings.ToLower(strings.TrimSuffix(repository, ".git"))
	default:
		purl.Qualifiers = packageurl.QualifiersFromMap(map[string]string{"vcs_url": "git+" + address.String()})
	}
	return purl.ToString()
}

// webAddress returns nil for a source that has no URL with a host, such as a folder.
func (o *Provenance) webAddress() *url.URL {
	location := o.Source
	if host, repository, isSSH := strings.Cut(location, ":"); isSSH && strings.Contains(host, "@") {
		location = "ssh://" + host + "/" + strings.TrimPrefix(repository, "/") // as in git@host:owner/repo
	}

	address, err := url.Parse(location)
	if err != nil || address.Host == "" {
		return nil
	}
	return address
}

func (o *Provenance) references() *[]cdx.ExternalReference {
	address := o.webAddress()
	if address == nil {
		return nil
	}

	kind := cdx.ERTypeDistribution
	if o.Kind == source.Git {
		kind = cdx.ERTypeVCS
	}
	return &[]cdx.ExternalReference{{Type: kind, URL: address.String()}}
}
