package application

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/appstate"
	"github.com/flotilla-dev/flotilla/internal/argocd/destination"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
)

// concerningSecrets tells which Secrets wake app when they change. Only a render knows of the further repositories that
// a source names, so an Application that is failing is woken by every repository's. Any other meets those at its next poll.
func concerningSecrets(app *v1alpha1.Application) func(*corev1.Secret) bool {
	dest, urls := app.Spec.Destination, []string{}
	for _, s := range app.Spec.AllSources() {
		urls = append(urls, comparableURL(s.RepoURL))
	}
	failing := app.Status.Sync.Status == "" || app.Status.Sync.Status == v1alpha1.SyncUnknown || appstate.Busy(app)
	return func(secret *corev1.Secret) bool {
		if secret.Labels[v1alpha1.LabelSecretType] == "cluster" {
			return destination.Concerns(dest, secret) || appstate.Skipped(secret)
		}
		own, template := comparableURL(string(secret.Data["url"])), secret.Labels[v1alpha1.LabelSecretType] != "repository"
		return failing || slices.ContainsFunc(urls, func(url string) bool { return url == own || template && strings.HasPrefix(url, own) })
	}
}

func comparableURL(url string) string { return strings.TrimPrefix(source.NormalizeURL(url), "oci://") }
