package application

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
)

// concerningSecrets tells which Secrets wake app when they change. Only a render knows of the further repositories that
// a source names, so an Application that is failing is woken by every repository's. Any other meets those at its next poll.
func concerningSecrets(app *v1alpha1.Application) func(*corev1.Secret) bool {
	dest, urls := app.Spec.Destination, []string{}
	for _, s := range app.Spec.AllSources() {
		urls = append(urls, comparableURL(s.RepoURL))
	}
	failing := app.Status.Sync.Status == "" || app.Status.Sync.Status == v1alpha1.SyncUnknown || argocd.Busy(app)
	return func(secret *corev1.Secret) bool {
		if secret.Labels[v1alpha1.LabelSecretType] == "cluster" {
			return settings.ConcernsCluster(dest, secret) || argocd.Skipped(secret)
		}
		own, template := comparableURL(string(secret.Data["url"])), secret.Labels[v1alpha1.LabelSecretType] != "repository"
		return failing || slices.ContainsFunc(urls, func(url string) bool { return url == own || template && strings.HasPrefix(url, own) })
	}
}

func comparableURL(url string) string { return strings.TrimPrefix(argocd.NormalizeURL(url), "oci://") }
