package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
)

// Cluster is a place that Applications deploy to. Two that are equal need only one connection.
type Cluster struct {
	Name, Server string
	// Project, if set, is the project that the cluster belongs to.
	Project string

	namespaces       string
	clusterResources bool
	config           string
	// invalidated is the Secret's refresh annotation, by which Argo CD's clients ask for the cluster to be read afresh.
	invalidated string
}

// String leaves out the credentials.
func (c Cluster) String() string { return c.Server }

// Credentials returns the JSON under the Secret's key "config".
func (c Cluster) Credentials() string { return c.config }

// Namespaces returns the only namespaces that may be managed, or nil for all.
func (c Cluster) Namespaces() []string { return argocd.Split(c.namespaces) }

// Manages reports whether the cluster's Secret lets objects in namespace be managed; "" is the cluster scope.
func (c Cluster) Manages(namespace string) bool {
	only := c.Namespaces()
	return len(only) == 0 || slices.Contains(only, namespace) || (namespace == "" && c.clusterResources)
}

// ResolveCluster finds dest among the control namespace's Secrets. With inCluster, the fleet's own cluster needs none.
func ResolveCluster(dest v1alpha1.ApplicationDestination, secrets []*corev1.Secret, inCluster bool) (Cluster, error) {
	if (dest.Server == "") == (dest.Name == "") {
		return Cluster{}, errors.New("spec.destination must have either a server or a name")
	}
	server := strings.TrimRight(dest.Server, "/")
	found := clusters(secrets, func(name, at string) bool {
		return (server != "" && at == server) || (dest.Name != "" && name == dest.Name)
	})
	switch {
	case len(found) == 0:
		return Cluster{}, fmt.Errorf("no cluster Secret describes the destination %q", dest.Server+dest.Name)
	case slices.ContainsFunc(found, func(c Cluster) bool { return c.Server != found[0].Server }):
		return Cluster{}, fmt.Errorf("%d clusters are named %q", len(found), dest.Name)
	case found[0].Server == v1alpha1.InClusterServer && !inCluster:
		return Cluster{}, errors.New("the destination is the fleet's own cluster, but cluster.inClusterEnabled is false")
	}
	return found[0], nil
}

// ConcernsCluster reports whether a cluster Secret has a say in what dest resolves to.
func ConcernsCluster(dest v1alpha1.ApplicationDestination, secret *corev1.Secret) bool {
	name, server := identity(secret)
	return server == strings.TrimRight(dest.Server, "/") || name == dest.Name && name != "" ||
		server == v1alpha1.InClusterServer && dest.Name == v1alpha1.InClusterName
}

func identity(secret *corev1.Secret) (name, server string) {
	return strings.TrimSpace(string(secret.Data["name"])), strings.TrimRight(strings.TrimSpace(string(secret.Data["server"])), "/")
}

// clusters are ordered by their Secrets' names, so that every replica picks the same of two for one server.
func clusters(secrets []*corev1.Secret, wanted func(name, server string) bool) (found []Cluster) {
	homeDescribed := false
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(s *corev1.Secret) bool { return s.Labels[v1alpha1.LabelSecretType] != "cluster" })
	slices.SortFunc(secrets, func(a, b *corev1.Secret) int { return strings.Compare(a.Name, b.Name) })
	for _, s := range secrets {
		text := func(key string) string { return strings.TrimSpace(string(s.Data[key])) }
		name, server := identity(s)
		homeDescribed = homeDescribed || server == v1alpha1.InClusterServer
		// A Secret without a server would otherwise stand for localhost.
		if server != "" && wanted(name, server) {
			found = append(found, Cluster{
				Name: name, Server: server, Project: text("project"),
				namespaces: text("namespaces"), clusterResources: text("clusterResources") == "true", config: text("config"),
				invalidated: s.Annotations[v1alpha1.AnnotationRefresh],
			})
		}
	}
	if !homeDescribed && wanted(v1alpha1.InClusterName, v1alpha1.InClusterServer) {
		found = append(found, Cluster{Name: v1alpha1.InClusterName, Server: v1alpha1.InClusterServer})
	}
	return found
}

// ClusterPausedBy returns the name of a Secret whose skip-reconcile annotation pauses the cluster at dest, or "".
// Of several Secrets for one server, any may do so.
func ClusterPausedBy(dest v1alpha1.ApplicationDestination, secrets []*corev1.Secret) string {
	for _, secret := range secrets {
		if secret.Labels[v1alpha1.LabelSecretType] != "cluster" || !argocd.Skipped(secret) {
			continue
		}
		_, server := identity(secret)
		if cluster, err := ResolveCluster(dest, secrets, true); err == nil && cluster.Server == server {
			return secret.Name
		}
	}
	return ""
}
