package repository

import (
	"net/url"
	"strings"

	"github.com/flotilla-dev/flotilla/internal/argocd"
)

const ociScheme = "oci://"

// Identity is a repository's host and path, which its web, HTTPS and SSH URLs have in common.
func Identity(repoURL string) string {
	u, err := parseURL(strings.ToLower(repoURL))
	if err != nil {
		return ""
	}
	host := strings.TrimPrefix(strings.TrimPrefix(u.Hostname(), "ssh."), "altssh.")
	return host + "/" + strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git")
}

// parseURL also takes user@host:path, and a registry's address without a scheme.
func parseURL(repoURL string) (*url.URL, error) {
	repoURL = strings.TrimSpace(repoURL)
	if !strings.Contains(repoURL, "://") {
		if parts := argocd.SCPForm.FindStringSubmatch(repoURL); parts != nil {
			user, host, _ := strings.Cut(parts[1], "@")
			return &url.URL{Scheme: "ssh", User: url.User(user), Host: host, Path: parts[2]}, nil
		}
		repoURL = ociScheme + repoURL
	}
	u, err := url.Parse(repoURL)
	if err != nil {
		return nil, Invalid("it is not a URL") // the parser's message quotes it, credentials and all
	}
	switch u.Scheme {
	case "http", "https", "ssh", "oci":
		if u.Host != "" {
			return u, nil
		}
	}
	return nil, Invalid("only http, https, ssh and oci URLs with a host are supported")
}
