package settings

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

func secret(id, name, server string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: id, Labels: map[string]string{v1alpha1.LabelSecretType: "cluster"}},
		Data:       map[string][]byte{"name": []byte(name), "server": []byte(server)},
	}
}

func TestResolve(t *testing.T) {
	secrets := []*corev1.Secret{
		secret("2", "second", "https://a"), secret("1", "first", "https://a/\n"), secret("3", "twin", "https://b"), secret("4", "twin", "https://c"), secret("5", "blank", ""),
	}
	for dest, want := range map[v1alpha1.ApplicationDestination]string{
		{Server: "https://a/"}:              "first https://a",
		{Name: "second"}:                    "second https://a",
		{Name: "in-cluster"}:                "in-cluster https://kubernetes.default.svc",
		{Name: "twin"}:                      "2 clusters are named",
		{Name: "blank"}:                     "no cluster Secret",
		{Name: "first", Server: "https://"}: "either a server or a name",
		{}:                                  "either a server or a name",
	} {
		cluster, err := ResolveCluster(dest, secrets, true)
		if got := fmt.Sprint(cluster.Name, " ", cluster.Server, " ", err); !strings.Contains(got, want) {
			t.Errorf("%+v: got %s", dest, got)
		}
	}
	if _, err := ResolveCluster(v1alpha1.ApplicationDestination{Name: "in-cluster"}, nil, false); err == nil {
		t.Error("the fleet's own cluster is a destination though it is switched off")
	}
}
