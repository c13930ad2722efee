package destination

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/appstate"
)

// PausedBy returns the name of a Secret whose skip-reconcile annotation pauses the cluster at dest, or "".
// Of several Secrets for one server, any may do so.
func PausedBy(dest v1alpha1.ApplicationDestination, secrets []*corev1.Secret) string {
	for _, secret := range secrets {
		if secret.Labels[v1alpha1.LabelSecretType] != "cluster" || !appstate.Skipped(secret) {
			continue
		}
		server := strings.TrimRight(strings.TrimSpace(string(secret.Data["server"])), "/")
		if cluster, err := Resolve(dest, secrets, true); err == nil && cluster.Server == server {
			return secret.Name
		}
	}
	return ""
}
