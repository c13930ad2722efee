package repository

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
)

// advertisement is a Git server's refs and capabilities.
type advertisement struct {
	commits      map[string]plumbing.Hash        // by the ref's full name
	tagObjects   map[plumbing.Hash]plumbing.Hash // of annotated tags, by commit
	tags         func() []string
	capabilities *capability.List
	base         *url.URL // over HTTP, where redirects led
}

func readAdvertisement(r io.Reader) (*advertisement, error) {
	decoded := packp.NewAdvRefs()
	limited := &io.LimitedReader{R: r, N: maxListingBytes + 1}
	err := decoded.Decode(limited)
	if limited.N == 0 {
		return nil, fmt.Errorf("the list of refs is larger than %d MiB", maxListingBytes>>20)
	}
	if _, malformed := errors.AsType[*packp.ErrUnexpectedData](err); malformed {
		return nil, errors.New("the server's list of refs is malformed") // the parser's message would quote it
	}
	if errors.Is(err, packp.ErrEmptyInput) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil && !errors.Is(err, packp.ErrEmptyAdvRefs) {
		return nil, fmt.Errorf("listing refs: %w", err)
	}
	a := &advertisement{commits: decoded.References, tagObjects: map[plumbing.Hash]plumbing.Hash{}, capabilities: decoded.Capabilities}
	for name, commit := range decoded.Peeled {
		a.tagObjects[commit], a.commits[name] = a.commits[name], commit
	}
	if decoded.Head != nil {
		a.commits["HEAD"] = *decoded.Head
	}
	a.tags = sync.OnceValue(func() (tags []string) {
		for name := range a.commits {
			if tag, ok := strings.CutPrefix(name, "refs/tags/"); ok {
				tags = append(tags, tag)
			}
		}
		slices.Sort(tags)
		return tags
	})
	return a, nil
}

func (a *advertisement) resolve(revision, tagPrefix string) (plumbing.Hash, bool) {
	names := []string{"refs/tags/" + tagPrefix + revision}
	if revision == "" || revision == "HEAD" {
		names = []string{"HEAD"}
	} else if tagPrefix == "" {
		names = []string{"refs/heads/" + revision, "refs/tags/" + revision, revision, "refs/" + revision}
	}
	if IsRange(revision) {
		if tag, ok := newest(revision, a.tags(), tagPrefix); ok {
			names = []string{"refs/tags/" + tag}
		}
	}
	for _, name := range names {
		if commit, ok := a.commits[name]; ok {
			return commit, true
		}
	}
	return plumbing.ZeroHash, false
}

func (a *advertisement) advertises(commit plumbing.Hash) bool {
	return slices.Contains(slices.Collect(maps.Values(a.commits)), commit)
}

// want is the advertised object that leads to a commit.
func (a *advertisement) want(commit plumbing.Hash) plumbing.Hash {
	if tag, ok := a.tagObjects[commit]; ok {
		return tag
	}
	return commit
}

func (a *advertisement) tips() []plumbing.Hash {
	tips := map[plumbing.Hash]bool{}
	for name, commit := range a.commits {
		if name == "HEAD" || strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "refs/tags/") {
			tips[a.want(commit)] = true
		}
	}
	return slices.Collect(maps.Keys(tips))
}

// IsRange tells a range of versions from one version, which is only ever matched exactly.
func IsRange(revision string) bool {
	if _, err := semver.NewVersion(revision); err == nil || revision == "" {
		return false
	}
	_, err := semver.NewConstraint(revision)
	return err == nil
}

// newest returns the highest of the versions that have the prefix and are within the range.
func newest(versionRange string, versions []string, prefix string) (string, bool) {
	constraint, err := semver.NewConstraint(versionRange)
	if err != nil {
		return "", false
	}
	var best *semver.Version
	for _, name := range versions {
		name, ok := strings.CutPrefix(name, prefix)
		if version, err := semver.NewVersion(name); ok && err == nil && constraint.Check(version) && (best == nil || version.GreaterThan(best)) {
			best = version
		}
	}
	if best == nil {
		return "", false
	}
	return prefix + best.Original(), true
}
