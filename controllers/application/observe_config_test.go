package application

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

func labelledSecret(kind string, pairs ...string) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1alpha1.LabelSecretType: kind}}, Data: map[string][]byte{}}
	for i := 0; i < len(pairs); i += 2 {
		secret.Data[pairs[i]] = []byte(pairs[i+1])
	}
	return secret
}

func TestWhichSecretsWakeAnApplication(t *testing.T) {
	byName, byServer := v1alpha1.ApplicationDestination{Name: "east"}, v1alpha1.ApplicationDestination{Server: "https://east.example.com/"}
	for name, c := range map[string]struct {
		secret *corev1.Secret
		dest   v1alpha1.ApplicationDestination
		status v1alpha1.SyncStatusCode
		want   bool
	}{
		"its repository":          {labelledSecret("repository", "url", "https://Git.example.com/shop"), byName, v1alpha1.Synced, true},
		"its template":            {labelledSecret("repo-creds", "url", "https://git.example.com/"), byName, v1alpha1.Synced, true},
		"another repository":      {labelledSecret("repository", "url", "https://git.example.com/sh"), byName, v1alpha1.OutOfSync, false},
		"perhaps a dependency's":  {labelledSecret("repository", "url", "https://charts.example.com"), byName, v1alpha1.SyncUnknown, true},
		"its cluster, by name":    {labelledSecret("cluster", "name", "east", "server", "https://x"), byName, v1alpha1.Synced, true},
		"its cluster, by server":  {labelledSecret("cluster", "server", "https://east.example.com\n"), byServer, v1alpha1.Synced, true},
		"another, nameless":       {labelledSecret("cluster", "server", "https://x"), byServer, v1alpha1.SyncUnknown, false},
		"a new name for its home": {labelledSecret("cluster", "name", "home", "server", v1alpha1.InClusterServer), v1alpha1.ApplicationDestination{Name: v1alpha1.InClusterName}, v1alpha1.Synced, true},
	} {
		app := &v1alpha1.Application{}
		app.Spec.Source, app.Spec.Destination, app.Status.Sync.Status = &v1alpha1.ApplicationSource{RepoURL: "https://git.example.com/shop.git"}, c.dest, c.status
		if got := concerningSecrets(app)(c.secret); got != c.want {
			t.Errorf("%s: %t", name, got)
		}
	}
}
