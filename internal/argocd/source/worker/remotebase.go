package worker

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
)

var (
	server = regexp.MustCompile(`^((?:https?|ssh)://[^/\s]+/|[a-zA-Z][\w-]*@[^/:\s]+[:/])(\S+)$`)
	// repositoryEnds are the ways to tell a repository from the folder within it, in Kustomize's order.
	repositoryEnds = []*regexp.Regexp{
		regexp.MustCompile(`^(.*?_git/[^/]+)/*(.*)$`),
		regexp.MustCompile(`^(.+?)//(.*)$`),
		regexp.MustCompile(`^(.+?\.git)(?:/(.*))?$`),
		regexp.MustCompile(`^([^/]+/[^/]+)/?(.*)$`),
	}
)

// remoteBase reads a kustomization's entry as a folder in a Git repository. Other URLs are single files.
func remoteBase(entry string) (origin render.Origin, folder string, ok bool) {
	entry, rawQuery, _ := strings.Cut(strings.TrimPrefix(entry, "git::"), "?")
	if strings.HasPrefix(entry, "github.com/") || strings.HasPrefix(entry, "github.com:") {
		entry = "https://github.com/" + entry[len("github.com/"):]
	}
	parts := server.FindStringSubmatch(entry)
	if parts == nil || slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(entry)) {
		return origin, "", false
	}
	host, rest := parts[1], parts[2]
	if strings.HasSuffix(host, "/") && !strings.Contains(host, "://") {
		host = strings.TrimSuffix(host, "/") + ":"
	}
	query, _ := url.ParseQuery(rawQuery) // as in Kustomize, what cannot be read sets nothing
	origin.Revision = cmp.Or(query.Get("ref"), query.Get("version"))
	isGit := origin.Revision != "" || !strings.HasPrefix(host, "http") ||
		slices.Contains([]string{"https://github.com/", "https://gitlab.com/", "https://bitbucket.org/"}, host)
	for i, end := range repositoryEnds {
		if split := end.FindStringSubmatch(rest); split != nil && (isGit || i < len(repositoryEnds)-1) {
			origin.URL = host + split[1]
			return origin, split[2], true
		}
	}
	return origin, "", false
}
