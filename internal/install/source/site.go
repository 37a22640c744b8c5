package source

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/knack/knack/internal/format/tree"
)

// fetchSite fetches a URL whose form does not show its kind. It tries the URL as a download, then
// as a site with a well-known index, then as a git repository.
func (f *Fetcher) fetchSite(ctx context.Context, spec Spec) (*Source, error) {
	page, pageErr := f.get(ctx, spec.addressWithLogin())
	_, hasStatus := errors.AsType[statusError](pageErr)
	if pageErr != nil && !hasStatus {
		return nil, pageErr // the other two attempts would reach the server no better
	}

	if pageErr == nil {
		files, err := f.unpack(page, urlPath(spec.Location))
		if err == nil && (looksLikeSkill(page) || files.lone) {
			spec.Kind = URL
			return f.findSkills(ctx, spec, files)
		}
		pageErr = err
	}

	for _, index := range []string{indexPath, olderIndexPath} {
		indexSpec := spec
		indexSpec.Kind = WellKnown
		indexSpec.Location = below(spec.Location, index)
		data, err := f.get(ctx, indexSpec.addressWithLogin())
		if err == nil && isJSON(data) {
			return f.readIndex(indexSpec, indexSpec.addressWithLogin(), data)
		}
	}

	spec.Kind = Git
	source, err := f.fetch(ctx, spec)
	if err != nil && pageErr != nil {
		return nil, fmt.Errorf("%w; nor is it a site with %s or %s, nor a repository (%w)",
			pageErr, indexPath, olderIndexPath, err)
	}
	return source, err
}

func isJSON(data []byte) bool {
	return json.Valid(bytes.TrimPrefix(data, []byte("\uFEFF")))
}

// looksLikeSkill reports whether a page is an archive, or starts with a YAML header or a heading.
func looksLikeSkill(page []byte) bool {
	start := page[:min(len(page), 8)] // leaves room for a byte order mark or a blank line
	return tree.IsArchive(page) || bytes.Contains(start, []byte("---")) || bytes.HasPrefix(start, []byte("#"))
}
