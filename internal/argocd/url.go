package argocd

import (
	"regexp"
	"strings"
)

var (
	// SCPForm matches user@host:path.
	SCPForm  = regexp.MustCompile(`^([^/@:]+@[^/:]+):(.*)$`)
	userInfo = regexp.MustCompile(`(?i)(\b(?:https?|oci)://)[^/\s]*@`)
	query    = regexp.MustCompile(`(?i)(\bhttps?://[^?\s]*)\?[^\s"]*[^\s":]`)
)

// NormalizeURL gives the form in which a URL is matched against projects and credentials.
func NormalizeURL(repoURL string) string {
	normal := strings.ToLower(strings.TrimSpace(repoURL))
	if !strings.Contains(normal, "://") && SCPForm.MatchString(normal) {
		normal = strings.Replace(normal, ":", "/", 1)
	}
	return strings.TrimPrefix(strings.TrimSuffix(strings.TrimSuffix(normal, "/"), ".git"), "ssh://")
}

// RedactURLs removes the credentials and queries of the URLs in a text.
func RedactURLs(text string) string {
	return query.ReplaceAllString(userInfo.ReplaceAllString(text, "$1"), "$1")
}

// WithoutUser returns a repository's URL without the user and password that it may hold.
func WithoutUser(repoURL string) string {
	scheme, rest, ok := strings.Cut(repoURL, "://")
	host, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndex(host, "@"); ok && at >= 0 && scheme != "ssh" {
		return scheme + "://" + rest[at+1:]
	}
	return repoURL
}
