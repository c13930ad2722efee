package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/repository"
)

func (in *inputs) tree(origin render.Origin) (*repository.Node, error) {
	if root, ok := in.trees[origin]; ok {
		return root, nil
	}
	at, err := in.locate(origin)
	if err != nil {
		return nil, err
	}
	root, err := in.session.Tree(in.ctx, at)
	if err == nil {
		in.trees[origin] = root
	}
	return root, err
}

func (in *inputs) locate(origin render.Origin) (at repository.Location, err error) {
	switch {
	case origin.Ref != "":
		i := slices.IndexFunc(in.Sources, func(source v1alpha1.ApplicationSource) bool { return source.Ref == origin.Ref })
		if i < 0 {
			return at, repository.Invalid("no source has the ref $%s", origin.Ref)
		}
		return in.locations[i], nil
	case origin.URL != "":
		at = repository.Location{Chart: origin.Chart, Revision: origin.Revision, NamedBy: in.Sources[in.source].RepoURL}
		if revision, ok := in.resolved[origin]; ok {
			at.URL, at.Revision = in.unalias(origin.URL), revision
		} else if at.URL, err = in.admit(origin.URL); err == nil {
			at.Revision, err = in.session.Resolve(in.ctx, at)
			in.resolved[origin] = at.Revision
		}
		return at, err
	}
	return in.locations[in.source], nil
}

// moved reports whether a branch or a range that the repository names now leads elsewhere. A replica that had not
// rendered the source yet would see that, so this one must too.
func (in *inputs) moved(remotes map[render.Origin]string) bool {
	if in.pinned() {
		return false
	}
	for origin, revision := range remotes {
		// An error is left to the questions, which may no longer lead to this repository.
		if at, err := in.locate(origin); err != nil || at.Revision != revision {
			delete(in.resolved, origin)
			return true
		}
	}
	return false
}

// admit checks a URL that the repository names, and returns the one to use.
func (in *inputs) admit(url string) (string, error) {
	if in.remotes++; in.remotes > maxRemotes {
		return "", fmt.Errorf("the source names more than %d remote files and repositories", maxRemotes)
	}
	if !in.permits(url) {
		return "", fmt.Errorf("%s is not among the sourceRepos of project %s", in.unalias(url), in.Project)
	}
	if url = in.unalias(url); isAlias(url) {
		return "", fmt.Errorf("no repository Secret has the name in %s", url)
	}
	return url, nil
}

func (in *inputs) permits(url string) bool { return in.session.Access.Permits(in.unalias(url)) }

func isAlias(url string) bool { return strings.HasPrefix(url, "@") || strings.HasPrefix(url, "alias:") }

func (in *inputs) unalias(url string) string {
	if isAlias(url) {
		if named, ok := in.session.Access.Named(strings.TrimPrefix(strings.TrimPrefix(url, "@"), "alias:"), in.Project); ok {
			return named
		}
	}
	return url
}
