// Package webhook receives pushes from GitHub and GitLab on any replica, and passes them on to all. A push is only a
// hint to look at a repository early: nothing that it says is deployed, and polling makes up for one that is lost.
package webhook

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/repository"
)

// maxFilesBytes keeps a Push small, since every replica receives it.
const maxFilesBytes = 4096

// Push is a change to one ref of a repository.
type Push struct {
	URLs          []string `json:"urls"`
	Ref           string   `json:"ref"`
	DefaultBranch string   `json:"defaultBranch,omitempty"`
	// Files are those that changed, or none if they are many or unknown.
	Files []string `json:"files,omitempty"`
}

// payload has the fields of both GitHub's and GitLab's push events.
type payload struct {
	Ref                 string
	Forced              bool
	TotalCommits        int `json:"total_commits_count"`
	Repository, Project struct {
		HTMLURL       string `json:"html_url"`
		WebURL        string `json:"web_url"`
		SSHURL        string `json:"ssh_url"`
		GitSSHURL     string `json:"git_ssh_url"`
		DefaultBranch string `json:"default_branch"`
	}
	Commits []struct{ Added, Modified, Removed []string }
}

func parsePush(body []byte) (Push, error) {
	var p payload
	if json.Unmarshal(body, &p) != nil {
		return Push{}, errors.New("the body is not a push event in JSON")
	}
	push := Push{Ref: p.Ref, DefaultBranch: cmp.Or(p.Project.DefaultBranch, p.Repository.DefaultBranch)}
	for _, url := range []string{p.Repository.HTMLURL, p.Repository.SSHURL, p.Project.WebURL, p.Project.GitSSHURL} {
		if repository.Identity(url) != "" {
			push.URLs = append(push.URLs, argocd.RedactURLs(url))
		}
	}
	if len(push.URLs) == 0 || push.Ref == "" || size(push.URLs)+len(push.Ref)+len(push.DefaultBranch) > maxFilesBytes {
		return Push{}, errors.New("the event names no usable repository and ref")
	}
	for _, commit := range p.Commits {
		push.Files = append(push.Files, slices.Concat(commit.Added, commit.Modified, commit.Removed)...)
	}
	slices.Sort(push.Files)
	if push.Files = slices.Compact(push.Files); p.Forced || p.TotalCommits > len(p.Commits) || size(push.Files) > maxFilesBytes {
		push.Files = nil
	}
	return push, nil
}

func size(texts []string) (total int) {
	for _, text := range texts {
		total += len(text) + 3
	}
	return total
}

// Concerns tells whether the push may have moved what one of the sources follows.
func (p Push) Concerns(sources []v1alpha1.ApplicationSource) bool {
	return slices.ContainsFunc(sources, func(source v1alpha1.ApplicationSource) bool {
		id := repository.Identity(source.RepoURL)
		return p.moves(source) && slices.ContainsFunc(p.URLs, func(url string) bool { return repository.Identity(url) == id })
	})
}

func (p Push) moves(source v1alpha1.ApplicationSource) bool {
	revision := source.TargetRevision
	if revision == "" || revision == "HEAD" {
		return p.DefaultBranch == "" || p.Ref == "refs/heads/"+p.DefaultBranch
	}
	return p.Ref == revision || strings.HasSuffix(p.Ref, "/"+source.TagPrefix+revision) ||
		strings.HasPrefix(p.Ref, "refs/tags/") && repository.IsRange(revision)
}
