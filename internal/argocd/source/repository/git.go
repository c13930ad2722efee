package repository

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

var abbreviated = regexp.MustCompile(`^[0-9a-fA-F]{7,39}$`)

type gitBackend struct {
	*remote
	session *Session
}

func (g gitBackend) resolve(ctx context.Context, at Location) (string, error) {
	if g.address.Scheme == "oci" {
		return "", Invalid("a Git repository needs an http, https or ssh URL, and a chart in a registry needs chart")
	}
	if plumbing.IsHash(at.Revision) {
		return strings.ToLower(at.Revision), nil
	}
	refs, err := g.refs.get(ctx, g.session.lookup(g.remote), g.listRefs)
	if err != nil {
		return "", err
	}
	if commit, ok := refs.resolve(at.Revision, at.TagPrefix); ok {
		return commit.String(), nil
	}
	if abbreviated.MatchString(at.Revision) {
		return g.expand(ctx, refs, strings.ToLower(at.Revision))
	}
	if len(refs.commits) == 0 {
		return "", errors.New("the repository is empty")
	}
	return "", fmt.Errorf("no branch or tag matches %q", at.Revision)
}

// expand finds the commit that a short hash names, which takes the whole history.
func (g gitBackend) expand(ctx context.Context, refs *advertisement, prefix string) (string, error) {
	return g.digests.at(prefix).get(ctx, g.session.fetch(g.remote, false), func(ctx context.Context) (string, error) {
		g.objects.mu.Lock()
		defer g.objects.mu.Unlock()
		if err := g.fetchHistory(ctx, refs); err != nil {
			return "", err
		}
		matches := g.objects.commitsStartingWith(prefix)
		if len(matches) != 1 {
			return "", fmt.Errorf("no branch or tag matches %q, and %d commits do", prefix, len(matches))
		}
		return matches[0], nil
	})
}

func (g gitBackend) tree(ctx context.Context, at Location) (*Node, error) {
	commit, fresh := plumbing.NewHash(at.Revision), g.session.fetch(g.remote, false)
	return g.trees.at(at.Revision).get(ctx, fresh, func(ctx context.Context) (*Node, error) {
		g.objects.mu.Lock()
		defer g.objects.mu.Unlock()
		if root, err := g.objects.checkout(commit); err == nil {
			return root, nil
		}
		refs, err := g.refs.get(ctx, fresh, g.listRefs) // of any age: this is for the server's capabilities
		if err != nil {
			return nil, err
		}
		err = g.fetchCommit(ctx, refs, commit)
		if _, refused := errors.AsType[refusal](err); refused || err != nil && !refs.advertises(commit) {
			// Not every server hands out a commit that no ref points at.
			now := freshness{success: fresh.failure, failure: fresh.failure, timeout: fresh.timeout, tasks: fresh.tasks}
			if refs, err = g.refs.get(ctx, now, g.listRefs); err == nil {
				err = g.fetchHistory(ctx, refs)
			}
		}
		if err != nil {
			return nil, err
		}
		return g.objects.checkout(commit)
	})
}

// fetchCommit fetches one commit without its history, as a difference from the last one.
func (r *remote) fetchCommit(ctx context.Context, refs *advertisement, commit plumbing.Hash) error {
	request := packRequest{wants: []plumbing.Hash{refs.want(commit)}, shallow: true}
	if !r.objects.last.IsZero() {
		request.haves = []plumbing.Hash{r.objects.last}
	}
	return r.fetchPack(ctx, refs, request)
}

// fetchHistory fetches all branches and tags, from where it last did.
func (r *remote) fetchHistory(ctx context.Context, refs *advertisement) error {
	tips := refs.tips()
	wants := slices.DeleteFunc(slices.Clone(tips), func(tip plumbing.Hash) bool { return slices.Contains(r.objects.history, tip) })
	if len(wants) == 0 {
		return nil
	}
	// The server answers each have while we are still writing, so too many would fill the connection.
	haves := r.objects.history[:min(len(r.objects.history), 256)]
	if err := r.fetchPack(ctx, refs, packRequest{wants: wants, haves: haves}); err != nil {
		return err
	}
	r.objects.history = tips
	return nil
}
