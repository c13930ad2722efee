package settings

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// Project is an AppProject with the rules that it inherits.
type Project struct {
	name, namespace string
	spec            v1alpha1.AppProjectSpec
	// repositories are those whose Secrets name the project, normalised.
	repositories []string
}

// LoadProject reads the project called name, and the global projects that select it, through get.
func LoadProject(name string, globals []GlobalProject, get func(name string) (*v1alpha1.AppProject, error)) (*Project, error) {
	own, err := get(name)
	if err != nil {
		return nil, err
	}
	p := &Project{name: name, namespace: own.Namespace, spec: own.Spec}
	for _, global := range globals {
		selector, err := metav1.LabelSelectorAsSelector(&global.LabelSelector)
		if err != nil {
			return nil, fmt.Errorf("globalProjects: %w", err)
		}
		if global.ProjectName == name || !selector.Matches(labels.Set(own.Labels)) {
			continue
		}
		parent, err := get(global.ProjectName)
		if err != nil {
			return nil, fmt.Errorf("globalProjects: %w", err)
		}
		p.inherit(parent.Spec)
	}
	if err := p.check(); err != nil {
		return nil, fmt.Errorf("project %q: %w", name, err)
	}
	return p, nil
}

// Adopt permits the repositories whose Secrets name the project, as if sourceRepos listed them.
func (p *Project) Adopt(secrets []*corev1.Secret) {
	for _, s := range secrets {
		if s.Labels[v1alpha1.LabelSecretType] == "repository" && string(s.Data["project"]) == p.name {
			p.repositories = append(p.repositories, argocd.NormalizeURL(string(s.Data["url"])))
		}
	}
}

func (p *Project) inherit(from v1alpha1.AppProjectSpec) {
	s := &p.spec
	extend(&s.SourceRepos, from.SourceRepos)
	extend(&s.Destinations, from.Destinations)
	extend(&s.ClusterResourceWhitelist, from.ClusterResourceWhitelist)
	extend(&s.ClusterResourceBlacklist, from.ClusterResourceBlacklist)
	extend(&s.NamespaceResourceWhitelist, from.NamespaceResourceWhitelist)
	extend(&s.NamespaceResourceBlacklist, from.NamespaceResourceBlacklist)
	extend(&s.SyncWindows, from.SyncWindows)
	extend(&s.DestinationServiceAccounts, from.DestinationServiceAccounts)
}

// extend never writes into the array of a cached project, and keeps an empty list apart from an absent one.
func extend[T any](list *[]T, more []T) { *list = append(slices.Clip(*list), more...) }

func (p *Project) check() error {
	var patterns []string
	for _, pattern := range p.spec.SourceRepos {
		patterns = append(patterns, argocd.NormalizeURL(strings.TrimPrefix(pattern, "!")))
	}
	// An entry that was passed over would leave its destinations to a later one's account.
	for _, a := range p.spec.DestinationServiceAccounts {
		patterns = append(patterns, a.Server, a.Namespace)
	}
	for _, d := range p.spec.Destinations {
		patterns = append(patterns, d.Server, d.Name, d.Namespace)
	}
	for _, r := range p.spec.ClusterResourceBlacklist {
		patterns = append(patterns, r.Group, r.Kind, r.Name)
	}
	for _, r := range p.spec.NamespaceResourceBlacklist {
		patterns = append(patterns, r.Group, r.Kind)
	}
	for _, w := range p.spec.SyncWindows {
		patterns = slices.Concat(patterns, w.Applications, w.Namespaces, w.Clusters)
	}
	return argocd.CheckGlobs(patterns...)
}

// Admit says why app may not belong to the project, or may not deploy to cluster.
func (p *Project) Admit(app *v1alpha1.Application, cluster Cluster) error {
	switch {
	case app.Namespace != p.namespace && !argocd.MatchNamespace(p.spec.SourceNamespaces, app.Namespace):
		return fmt.Errorf("project %q does not list namespace %q in sourceNamespaces", p.name, app.Namespace)
	case !p.permitsDestination(cluster, app.Spec.Destination.Namespace):
		return fmt.Errorf("project %q does not permit the destination %s, namespace %q", p.name, cluster.Server, app.Spec.Destination.Namespace)
	}
	return nil
}

// AdmitSources says why sources may not be read.
func (p *Project) AdmitSources(sources []v1alpha1.ApplicationSource) error {
	switch {
	case len(p.spec.SignatureKeys) > 0:
		return fmt.Errorf("project %q sets signatureKeys: signature checks are not supported", p.name)
	case p.spec.SourceIntegrity != nil:
		return fmt.Errorf("project %q sets sourceIntegrity: signature checks are not supported", p.name)
	}
	for _, s := range sources {
		if !p.PermitsRepository(s.RepoURL) {
			return fmt.Errorf("project %q does not permit the repository %s", p.name, argocd.WithoutUser(s.RepoURL))
		}
	}
	return nil
}

// PermitsRepository reports whether sourceRepos allows a repository.
func (p *Project) PermitsRepository(repoURL string) bool {
	repoURL = argocd.NormalizeURL(repoURL)
	// A server would resolve these steps, and so serve a repository other than the one that a pattern matched.
	if path, _ := url.PathUnescape(repoURL); slices.Contains(strings.Split(cmp.Or(path, repoURL), "/"), "..") {
		return slices.Equal(p.spec.SourceRepos, []string{"*"})
	}
	permitted := slices.Contains(p.repositories, repoURL)
	for _, pattern := range p.spec.SourceRepos {
		pattern, veto := strings.CutPrefix(pattern, "!")
		matched := pattern == "*" || argocd.MatchGlob(argocd.NormalizeURL(pattern), repoURL, '/')
		// A user in the URL does not make it another repository.
		if veto && (matched || argocd.MatchGlob(argocd.NormalizeURL(pattern), argocd.WithoutUser(repoURL), '/')) {
			return false
		}
		permitted = permitted || veto || matched
	}
	return permitted
}

// field is how one pattern of a destination rule bears on a value. A "!" pattern accepts all that it does not veto.
type field struct{ accepts, vetoes bool }

func judge(pattern, value string) field {
	pattern, negated := strings.CutPrefix(pattern, "!")
	matched := argocd.MatchGlob(pattern, value)
	return field{accepts: matched != negated, vetoes: matched && negated}
}

func (p *Project) permitsDestination(cluster Cluster, namespace string) bool {
	if p.spec.PermitOnlyProjectScopedClusters && cluster.Project != p.name {
		return false
	}
	// A cluster whose Secret names the project needs no rule.
	permitted := cluster.Project == p.name && (len(cluster.Namespaces()) == 0 || slices.Contains(cluster.Namespaces(), namespace))
	for _, rule := range p.spec.Destinations {
		server, name, ns := judge(rule.Server, cluster.Server), judge(rule.Name, cluster.Name), judge(rule.Namespace, namespace)
		onCluster := server.accepts || (name.accepts && cluster.Name != "")
		switch {
		case onCluster && ns.accepts:
			permitted = true
		case name.vetoes, server.vetoes && ns.accepts, ns.vetoes && onCluster:
			return false
		}
	}
	return permitted
}

// Permit says why an object may not be written or deleted on cluster.
func (p *Project) Permit(key apply.Key, cluster Cluster) error {
	isKind := func(r metav1.GroupKind) bool {
		return argocd.MatchGlob(r.Group, key.Group) && argocd.MatchGlob(r.Kind, key.Kind)
	}
	isObject := func(r v1alpha1.ClusterResourceRule) bool {
		return isKind(metav1.GroupKind{Group: r.Group, Kind: r.Kind}) && argocd.MatchGlob(cmp.Or(r.Name, "*"), key.Name)
	}
	s := &p.spec
	var permitted bool
	if key.Namespace == "" {
		permitted = slices.ContainsFunc(s.ClusterResourceWhitelist, isObject) && !slices.ContainsFunc(s.ClusterResourceBlacklist, isObject)
	} else {
		permitted = (s.NamespaceResourceWhitelist == nil || slices.ContainsFunc(s.NamespaceResourceWhitelist, isKind)) &&
			!slices.ContainsFunc(s.NamespaceResourceBlacklist, isKind)
	}
	switch {
	case !permitted:
		return fmt.Errorf("resource %s:%s is not permitted in project %s", key.Group, key.Kind, p.name)
	case key.Namespace != "" && !p.permitsDestination(cluster, key.Namespace):
		return fmt.Errorf("namespace %s is not permitted in project %s", key.Namespace, p.name)
	}
	return nil
}

// ErrNoAccount means that no destinationServiceAccounts entry matches.
var ErrNoAccount = errors.New("no entry of the project's destinationServiceAccounts matches the destination")

// ServiceAccount returns the user that app's syncs to cluster impersonate.
func (p *Project) ServiceAccount(app *v1alpha1.Application, cluster Cluster) (string, error) {
	namespace := app.Spec.Destination.Namespace
	for _, entry := range p.spec.DestinationServiceAccounts {
		if !argocd.MatchGlob(entry.Server, cluster.Server) || !argocd.MatchGlob(entry.Namespace, namespace) {
			continue
		}
		account := strings.TrimSpace(entry.DefaultServiceAccount)
		if account == "" || strings.ContainsAny(account, `!*[]{}\/`) {
			return "", fmt.Errorf("project %q: defaultServiceAccount %q is not a name", p.name, account)
		}
		if !strings.Contains(account, ":") {
			account = cmp.Or(namespace, app.Namespace) + ":" + account
		}
		return "system:serviceaccount:" + account, nil
	}
	return "", ErrNoAccount
}

// Orphans returns the project's orphanedResources, or nil if it does not look for them.
func (p *Project) Orphans() *v1alpha1.OrphanedResources { return p.spec.OrphanedResources }

// CountsAsOrphan reports whether an object that belongs to no Application is worth reporting.
func (p *Project) CountsAsOrphan(key apply.Key, cluster Cluster) bool {
	switch key {
	case apply.Key{Kind: "Service", Namespace: "default", Name: "kubernetes"},
		apply.Key{Kind: "ServiceAccount", Namespace: key.Namespace, Name: "default"},
		apply.Key{Kind: "ConfigMap", Namespace: key.Namespace, Name: "kube-root-ca.crt"}:
		return false
	}
	ignored := slices.ContainsFunc(p.spec.OrphanedResources.Ignore, func(r v1alpha1.OrphanedResourceKey) bool {
		return argocd.MatchGlob(r.Group, key.Group) && argocd.MatchGlob(cmp.Or(r.Kind, "*"), key.Kind) && argocd.MatchGlob(cmp.Or(r.Name, "*"), key.Name)
	})
	return !ignored && p.Permit(key, cluster) == nil
}
