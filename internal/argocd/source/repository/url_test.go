package repository

import (
	"testing"

	"github.com/flotilla-dev/flotilla/internal/argocd"
)

func TestFormsOfOneRepository(t *testing.T) {
	for url, normal := range map[string]string{
		" https://GitHub.com/Org/Repo.git ":         "https://github.com/org/repo", //nolint:gocritic // The spaces are the case.
		"https://github.com/org/repo/":              "https://github.com/org/repo",
		"git@github.com:org/repo.git":               "git@github.com/org/repo",
		"ssh://git@github.com/org/repo":             "git@github.com/org/repo",
		"ssh://git@ssh.github.com:443/org/repo.git": "git@ssh.github.com:443/org/repo",
	} {
		if argocd.NormalizeURL(url) != normal || Identity(url) != "github.com/org/repo" {
			t.Errorf("%q: got %q and %q", url, argocd.NormalizeURL(url), Identity(url))
		}
	}
}

func TestCredentialPrefixes(t *testing.T) {
	for _, c := range []struct {
		url, prefix        string
		wholeSegment, want bool
	}{
		{"https://git.example.com/a/b", "https://git.example.com", false, true},
		{"https://git.example.com.example.org/a", "https://git.example.com", false, false},
		{"https://git.example.com@example.org/a", "https://git.example.com", false, false},
		{"https://example.com/team-a/b", "https://example.com/team", false, true},
		{"https://example.com/team-a/b", "https://example.com/team", true, false},
	} {
		if got := hasPrefix(c.url, c.prefix, c.wholeSegment); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestRedact(t *testing.T) {
	const text, want = `Get "https://u:p@ss@example.com/a?token=x": from git@example.com:a`, `Get "https://example.com/a": from git@example.com:a`
	if got := argocd.RedactURLs(text); got != want {
		t.Errorf("got %s", got)
	}
}
