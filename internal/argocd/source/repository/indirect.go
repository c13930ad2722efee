package repository

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// This file chooses credentials for what a repository names, as opposed to an Application. Whoever can commit there
// must not reach all that the control namespace has credentials for.

// remoteBase gets the credentials of the source's own repository, and no others. Passwords and tokens stay on that
// repository's server. An SSH key gives nothing away to the server that it signs in to.
func (a Access) remoteBase(at Location, project string) (endpoint, error) {
	own, err := a.endpoint(Location{URL: at.NamedBy}, project)
	if err != nil || plain(at.URL) == plain(at.NamedBy) {
		return own, err
	}
	e := a.anonymous(at.URL)
	e.sshKey, e.proxy, e.noProxy = own.sshKey, own.proxy, own.noProxy
	from, fromErr := parseURL(own.url)
	if to, err := parseURL(e.url); err == nil && fromErr == nil && sameServer(from, to) {
		e.credentials, e.insecure = own.credentials, own.insecure
	}
	return e, nil
}

// dependency gets the credentials of the chart repositories and registries that the project lists, never Git's.
func (a Access) dependency(at Location, project string) (endpoint, error) {
	forCharts := a
	forCharts.Secrets = slices.DeleteFunc(slices.Clone(a.Secrets), func(secret *corev1.Secret) bool {
		return !isRegistry(secret) && !strings.EqualFold(text(secret, "type"), "helm") || !a.Permits(text(secret, "url"))
	})
	own, template := forCharts.match(at.URL, project)
	if own == nil && template == nil && !strings.HasPrefix(at.URL, "http") {
		template = forCharts.first(project, func(secret *corev1.Secret) bool {
			its, wanted := plain(text(secret, "url")), plain(at.URL)
			return isRegistry(secret) && (hasPrefix(wanted, its, true) || hasPrefix(its, wanted, true))
		})
	}
	if own != nil {
		_, template = a.match(at.URL, project) // a repository's Secret inherits from a template of any type
	}
	e, err := a.through(at.URL, own, template)
	if source, sourceErr := a.endpoint(Location{URL: at.NamedBy}, project); e.proxy == "" && sourceErr == nil {
		e.proxy, e.noProxy = source.proxy, source.noProxy
	}
	return e, err
}

// listedRegistry is for an oci:// URL in an index. Like any other URL there, it gets the chart repository's
// credentials if it is on the same server or they are to be passed on. The registry's own Secret says only how to connect.
func (a Access) listedRegistry(index endpoint, url, project string, passCredentials bool) endpoint {
	e := a.anonymous(url)
	e.insecure, e.proxy, e.noProxy = index.insecure, index.proxy, index.noProxy
	if own, err := a.endpoint(Location{URL: url}, project); err == nil {
		e.insecure, e.plainHTTP = e.insecure || own.insecure, own.plainHTTP
	}
	from, fromErr := parseURL(index.url)
	if to, err := parseURL(url); passCredentials || err == nil && fromErr == nil && from.Host == to.Host {
		e.credentials = index.credentials
	}
	return e
}

func isRegistry(secret *corev1.Secret) bool {
	return flag(secret, "enableOCI") || strings.EqualFold(text(secret, "type"), "oci")
}

// Permits reports whether the project lists a repository. Projects list a registry of charts without its scheme.
func (a Access) Permits(url string) bool {
	return a.Permitted == nil || a.Permitted(url) || a.Permitted(strings.TrimPrefix(url, ociScheme))
}
