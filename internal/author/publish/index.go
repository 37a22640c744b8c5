package publish

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"path"
	"strings"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/skill"
)

const (
	indexFolder   = ".well-known/agent-skills"
	indexSchema   = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
	archiveSuffix = ".tar.gz"
)

type siteIndex struct {
	Schema string       `json:"$schema"`
	Skills []indexEntry `json:"skills"`
}

type indexEntry struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Description string `json:"description"`
	URL         string `json:"url"` // from the index
	Digest      string `json:"digest"`
}

// planIndex plans the well-known index and an archive for each skill. Even a skill of one file gets an archive,
// since installers would take a second SKILL.md in the repository for another skill.
func (r *release) planIndex(skills []*Checked) error {
	folder := path.Join(r.description.Site, indexFolder)
	index := siteIndex{Schema: indexSchema}
	isCurrent := map[string]bool{}

	for _, s := range skills {
		name := s.Name + archiveSuffix
		archive, err := r.archiveOf(s.files, path.Join(folder, name))
		if err != nil {
			return err
		}
		if err := r.files.plan(path.Join(folder, name), archive); err != nil {
			return err
		}

		isCurrent[name] = true
		index.Skills = append(index.Skills, indexEntry{
			Name:        s.Name,
			Type:        "archive",
			Description: s.description,
			URL:         name,
			Digest:      skill.Digest(sha256.Sum256(archive)).String(),
		})
	}

	file := path.Join(folder, "index.json")
	src, err := r.files.readJSON(file)
	if err != nil {
		return err
	}
	var old siteIndex
	_ = json.Unmarshal(src, &old) // an index of another shape names no archive of knack's
	for _, e := range old.Skills {
		isOurs := e.URL == e.Name+archiveSuffix && !strings.ContainsAny(e.URL, `/\`)
		if isOurs && !isCurrent[e.URL] {
			r.files.planRemoval(path.Join(folder, e.URL))
		}
	}
	return planJSON(r, file, index)
}

// archiveOf packs a skill. It keeps the archive at a path if that has the same files, since another version of
// the compressor could give other bytes, and so make an unchanged skill look new.
func (r *release) archiveOf(files *tree.Tree, at string) ([]byte, error) {
	old, err := r.files.read(at)
	if err != nil {
		return nil, err
	}
	if old != nil {
		unpacked, err := tree.Unpack(old, r.options.Limits)
		if err == nil && unpacked.Revision() == files.Revision() {
			return old, nil
		}
	}

	var archive bytes.Buffer
	compressor := gzip.NewWriter(&archive)
	if err := files.WriteTar(compressor); err != nil {
		return nil, err
	}
	err = compressor.Close()
	return archive.Bytes(), err
}
