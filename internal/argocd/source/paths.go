package source

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/flotilla-dev/flotilla/internal/argocd/source/repository"
)

// Changed reports whether a file differs between the request's revisions and earlier ones, among those that paths
// names. That is the value of the annotation manifest-generate-paths. A chart has changed with its version.
func (r *Renderer) Changed(ctx context.Context, request Request, earlier []string, paths string) (bool, error) {
	now := newApplication(r, request)
	request.Revisions = earlier
	then := newApplication(r, request)
	for _, a := range []*application{now, then} {
		if _, err := a.resolve(ctx); err != nil {
			return false, err
		}
	}
	for i, source := range request.Sources {
		if lendsOnly(source) || now.locations[i] == then.locations[i] {
			continue
		}
		if source.Chart != "" {
			return true, nil
		}
		var roots [2]*repository.Node
		for j, a := range []*application{now, then} {
			var err error
			if roots[j], err = a.session.Tree(ctx, a.locations[i]); err != nil {
				return false, a.explain(i, err)
			}
		}
		for pattern := range strings.SplitSeq(paths, ";") {
			if pattern = strings.TrimSpace(pattern); pattern == "" {
				continue
			}
			if !path.IsAbs(pattern) {
				pattern = path.Join(source.Path, pattern)
			}
			steps := strings.FieldsFunc(path.Clean("/"+pattern), func(r rune) bool { return r == '/' })
			if new(treeDiff).differ(roots[0], roots[1], steps) {
				return true, nil
			}
		}
	}
	return false, nil
}

// treeDiff counts its steps, since a small repository can unfold into any number of paths.
type treeDiff struct{ visited int }

// differ compares what lies at or under a glob, given as its steps. Either node may be nil.
func (d *treeDiff) differ(a, b *repository.Node, steps []string) bool {
	if a == b {
		return false
	}
	if d.visited++; d.visited > maxQuestions {
		return true
	}
	if len(steps) == 0 && (a == nil || b == nil || a.Type != b.Type || a.Content.Digest != b.Content.Digest) {
		return true
	}
	var children [2]map[string]*repository.Node
	var names []string
	for i, node := range []*repository.Node{a, b} {
		if node != nil {
			children[i], names = node.Children, append(names, node.Names()...)
		}
	}
	slices.Sort(names)
	return slices.ContainsFunc(slices.Compact(names), func(name string) bool {
		if len(steps) == 0 {
			return d.differ(children[0][name], children[1][name], nil)
		}
		matches, _ := path.Match(steps[0], name) // A malformed glob can still be a name.
		return (matches || name == steps[0]) && d.differ(children[0][name], children[1][name], steps[1:])
	})
}
