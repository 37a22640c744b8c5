package source

import (
	"net/url"
	"path"
	"slices"
	"strings"
)

// A repositoryPage is a forge's page that shows a repository, or a folder or file in it.
type repositoryPage struct {
	repository []string // the segments of the path that git is given
	refPath    string   // "ref/path", where the address does not keep the two apart
	ref, path  string
}

// parseRepositoryPage recognises a page by the form of its address, since most forges can be self-hosted.
func parseRepositoryPage(u *url.URL) (repositoryPage, bool) {
	segments := strings.Split(strings.Trim(u.Path, "/"), "/")
	forges := []func(*url.URL, []string) (repositoryPage, bool){
		githubPage, azurePage, bitbucketServerPage, giteaPage, bitbucketPage,
	}
	for _, parse := range forges {
		if page, ok := parse(u, segments); ok {
			return page, true
		}
	}
	return repositoryPage{}, false
}

// githubPage reads owner/repo/tree/ref/path, and GitLab's group/.../repo/-/tree/ref/path.
func githubPage(_ *url.URL, segments []string) (repositoryPage, bool) {
	repositoryEnd := 2
	view := 2
	if separator := slices.Index(segments, "-"); separator >= 0 {
		repositoryEnd = separator
		view = separator + 1
	}

	if len(segments) <= view+1 || segments[view] != "tree" && segments[view] != "blob" {
		return repositoryPage{}, false
	}
	return repositoryPage{repository: segments[:repositoryEnd], refPath: strings.Join(segments[view+1:], "/")}, true
}

// giteaPage reads owner/repo/src/branch/ref/path, as on Codeberg. In place of branch it may say tag or commit.
func giteaPage(u *url.URL, segments []string) (repositoryPage, bool) {
	if len(segments) < 5 || segments[2] != "src" || u.Host == bitbucketHost {
		return repositoryPage{}, false
	}
	prefixes := map[string]string{"branch": branchPrefix, "tag": tagPrefix, "commit": ""}
	prefix, known := prefixes[segments[3]]
	return repositoryPage{repository: segments[:2], refPath: prefix + strings.Join(segments[4:], "/")}, known
}

const bitbucketHost = "bitbucket.org"

// bitbucketPage reads workspace/repo/src/ref/path. For a branch with a slash in its name, the path has a commit
// and ?at= has the branch. On another host, a file under a folder named src is more likely a download.
func bitbucketPage(u *url.URL, segments []string) (repositoryPage, bool) {
	if len(segments) < 3 || segments[2] != "src" {
		return repositoryPage{}, false
	}
	if u.Host != bitbucketHost && (len(segments) == 3 || isDownload(u) || isWellKnown(u)) {
		return repositoryPage{}, false
	}

	page := repositoryPage{repository: segments[:2], refPath: strings.Join(segments[3:], "/")}
	if branch := u.Query().Get("at"); branch != "" && len(segments) > 3 && looksLikeCommit(segments[3]) {
		page = repositoryPage{repository: segments[:2], ref: branch, path: strings.Join(segments[4:], "/")}
	}
	return page, true
}

// bitbucketServerPage reads projects/KEY/repos/repo/browse/path?at=ref, as on a self-hosted Bitbucket.
func bitbucketServerPage(u *url.URL, segments []string) (repositoryPage, bool) {
	at := slices.Index(segments, "projects")
	if at < 0 || len(segments) < at+5 || segments[at+2] != "repos" || segments[at+4] != "browse" {
		return repositoryPage{}, false
	}
	page := repositoryPage{
		repository: slices.Concat(segments[:at], []string{"scm", segments[at+1], segments[at+3] + ".git"}),
		ref:        u.Query().Get("at"),
		path:       strings.Join(segments[at+5:], "/"),
	}
	return page, true
}

// azurePage reads organization/project/_git/repo?path=/path&version=GBref. A version starts with GB for a branch,
// GT for a tag, and GC for a commit.
func azurePage(u *url.URL, segments []string) (repositoryPage, bool) {
	at := slices.Index(segments, "_git")
	if at < 0 || len(segments) < at+2 {
		return repositoryPage{}, false
	}

	query := u.Query()
	page := repositoryPage{repository: segments[:at+2], ref: u.Fragment, path: strings.Trim(query.Get("path"), "/")}
	if len(query) > 0 && !IsRange(page.ref) {
		page.ref = "" // the fragment of a page is a heading
	}
	for _, kind := range []string{"GB", "GT", "GC"} {
		if ref, ok := strings.CutPrefix(query.Get("version"), kind); ok {
			page.ref = ref
		}
	}
	return page, true
}

func isDownload(u *url.URL) bool {
	return slices.Contains(downloadExtensions, strings.ToLower(path.Ext(u.Path)))
}

func isWellKnown(u *url.URL) bool { return strings.Contains(u.Path, "/.well-known/") }
