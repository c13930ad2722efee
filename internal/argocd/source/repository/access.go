package repository

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/internal/argocd"
)

const secretTypeLabel = "argocd.argoproj.io/secret-type" //nolint:gosec // a label's name

// Access is Argo CD's credentials and trust settings.
type Access struct {
	Secrets    []*corev1.Secret
	KnownHosts string
	TLSCerts   map[string]string // by host name
	// Permitted reports whether the project lists a repository. Nil permits all.
	Permitted func(url string) bool
}

// endpoint is a URL with everything that decides what can be read there. It is the key of the cache, so that files
// fetched with one project's credentials are never served to another that lacks them.
type endpoint struct {
	url string
	credentials
	insecure, plainHTTP bool
	proxy, noProxy      string
	authorities         string
	knownHosts          string
}

type credentials struct {
	username, password, bearerToken string
	sshKey                          string
	clientCert, clientKey           string
	app                             gitHubApp
}

func (a Access) anonymous(url string) endpoint {
	e := endpoint{url: strings.TrimSpace(url)}
	if u, err := parseURL(url); err == nil && u.Scheme == "ssh" {
		e.knownHosts = a.KnownHosts
	} else if err == nil {
		e.authorities = a.TLSCerts[u.Hostname()]
	}
	return e
}

// endpoint chooses credentials as Argo CD does, by what the location is to the Application.
func (a Access) endpoint(at Location, project string) (endpoint, error) {
	switch {
	case at.NamedBy == "":
		own, template := a.match(at.URL, project)
		return a.through(at.URL, own, template)
	case at.Chart == "":
		return a.remoteBase(at, project)
	}
	return a.dependency(at, project)
}

// through reads the first of two Secrets that has credentials. The URL is that of the repository's own Secret, which
// may be the only spelling that the server knows.
func (a Access) through(url string, own, template *corev1.Secret) (endpoint, error) {
	if own != nil {
		url = text(own, "url")
	}
	e := a.anonymous(url)
	for _, secret := range []*corev1.Secret{own, template} {
		if secret == nil || e.credentials != (credentials{}) {
			continue
		}
		if err := e.read(secret); err != nil {
			return e, err
		}
	}
	return e, nil
}

// match finds the repository's own Secret, where the project's beats a general one, and the credential template with
// the longest prefix. Names break ties, so that every replica chooses alike.
func (a Access) match(url, project string) (own, template *corev1.Secret) {
	normal := plain(url)
	ownRank, templateRank := 0, 0
	prefer := func(best **corev1.Secret, bestRank *int, secret *corev1.Secret, rank int) {
		if *best == nil || rank > *bestRank || rank == *bestRank && secret.Name < (*best).Name {
			*best, *bestRank = secret, rank
		}
	}
	for _, secret := range a.Secrets {
		kind, scope := secret.Labels[secretTypeLabel], text(secret, "project")
		prefix := plain(text(secret, "url"))
		switch {
		case prefix == "" || scope != "" && scope != project:
		case kind == "repository" && prefix == normal:
			prefer(&own, &ownRank, secret, len(scope))
		case kind == "repo-creds" && hasPrefix(normal, prefix, strings.HasSuffix(text(secret, "url"), "/")):
			prefer(&template, &templateRank, secret, len(prefix))
		}
	}
	return own, template
}

// plain is argocd.NormalizeURL, and also drops the scheme of a registry, which is optional.
func plain(url string) string { return strings.TrimPrefix(argocd.NormalizeURL(url), ociScheme) }

// hasPrefix lets a prefix end within a path segment, as Argo CD does, but not within the host's name: the
// credentials for git.example.com must not go to git.example.com.other.org.
func hasPrefix(url, prefix string, wholeSegment bool) bool {
	rest, ok := strings.CutPrefix(url, prefix)
	inPath := strings.Contains(strings.Replace(prefix, "://", "", 1), "/")
	return ok && (rest == "" || rest[0] == '/' || inPath && !wholeSegment)
}

// Named returns the URL of the repository Secret that a chart's dependency names as @name or alias:name.
func (a Access) Named(name, project string) (string, bool) {
	secret := a.first(project, func(secret *corev1.Secret) bool { return text(secret, "name") == name })
	if secret == nil {
		return "", false
	}
	return text(secret, "url"), true
}

// first returns the first by name of the project's repository Secrets that fit, or nil.
func (a Access) first(project string, fits func(*corev1.Secret) bool) (first *corev1.Secret) {
	for _, secret := range a.Secrets {
		scope := text(secret, "project")
		if secret.Labels[secretTypeLabel] == "repository" && (scope == "" || scope == project) && fits(secret) && (first == nil || secret.Name < first.Name) {
			first = secret
		}
	}
	return first
}

func (e *endpoint) read(secret *corev1.Secret) error {
	for _, key := range []string{"enableLfs", "useAzureWorkloadIdentity", "gcpServiceAccountKey", "azureServicePrincipalClientSecret"} {
		if value := text(secret, key); value != "" && !strings.EqualFold(value, "false") {
			return Invalid("Secret %s: %s is not supported", secret.Name, key)
		}
	}
	e.credentials = credentials{
		username: text(secret, "username"), bearerToken: text(secret, "bearerToken"),
		password:   strings.TrimRight(string(secret.Data["password"]), "\r\n"),
		sshKey:     text(secret, "sshPrivateKey"),
		clientCert: text(secret, "tlsClientCertData"), clientKey: text(secret, "tlsClientCertKey"),
		app: gitHubApp{
			id: text(secret, "githubAppID"), installation: text(secret, "githubAppInstallationID"),
			key: text(secret, "githubAppPrivateKey"), api: text(secret, "githubAppEnterpriseBaseUrl"),
		},
	}
	if e.app.key != "" {
		e.app.repository = e.url
	}
	e.insecure = e.insecure || flag(secret, "insecure") || flag(secret, "insecureIgnoreHostKey")
	e.plainHTTP = e.plainHTTP || flag(secret, "insecureOCIForceHttp")
	if e.proxy == "" {
		e.proxy, e.noProxy = text(secret, "proxy"), text(secret, "noProxy")
	}
	return nil
}

func text(secret *corev1.Secret, key string) string {
	return strings.TrimSpace(string(secret.Data[key]))
}

func flag(secret *corev1.Secret, key string) bool {
	on, _ := strconv.ParseBool(text(secret, key)) // anything else leaves the safe default
	return on
}
