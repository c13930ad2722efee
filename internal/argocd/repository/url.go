package repository

import (
	"net/url"
	"regexp"
	"strings"
)

const ociScheme = "oci://"

var (
	scpForm  = regexp.MustCompile(`^([^/@:]+@[^/:]+):(.*)$`)
	userInfo = regexp.MustCompile(`(?i)(\b(?:https?|oci)://)[^/\s]*@`)
	query    = regexp.MustCompile(`(?i)(\bhttps?://[^?\s]*)\?[^\s"]*[^\s":]`)
)

// Normalize gives the form in which a URL is matched against projects and credentials.
func Normalize(repoURL string) string {
	normal := strings.ToLower(strings.TrimSpace(repoURL))
	if !strings.Contains(normal, "://") && scpForm.MatchString(normal) {
		normal = strings.Replace(normal, ":", "/", 1)
	}
	return strings.TrimPrefix(strings.TrimSuffix(strings.TrimSuffix(normal, "/"), ".git"), "ssh://")
}

// Identity is a repository's host and path, which its web, HTTPS and SSH URLs have in common.
func Identity(repoURL string) string {
	u, err := parseURL(strings.ToLower(repoURL))
	if err != nil {
		return ""
	}
	host := strings.TrimPrefix(strings.TrimPrefix(u.Hostname(), "ssh."), "altssh.")
	return host + "/" + strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git")
}

// Redact removes the credentials and queries of the URLs in a text.
func Redact(text string) string {
	return query.ReplaceAllString(userInfo.ReplaceAllString(text, "$1"), "$1")
}

// parseURL also takes user@host:path, and a registry's address without a scheme.
func parseURL(repoURL string) (*url.URL, error) {
	repoURL = strings.TrimSpace(repoURL)
	if !strings.Contains(repoURL, "://") {
		if parts := scpForm.FindStringSubmatch(repoURL); parts != nil {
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
