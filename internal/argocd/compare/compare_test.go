package compare

import (
	"context"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/diff"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/internal/reconcile/applier"
)

// configMaps is a cluster that serves no other kind. Like discovery, it knows that one in lower case too.
type configMaps struct {
	client.Client
	objects Objects
}

func (c configMaps) Observe(context.Context, []Ref) (Objects, error) { return c.objects, nil }
func (c configMaps) Server() Server                                  { return applier.New(c, argocd.FieldManager) }

func (configMaps) RESTMapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{corev1.SchemeGroupVersion})
	mapper.Add(corev1.SchemeGroupVersion.WithKind("configmap"), meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.RESTScopeNamespace)
	return mapper
}

// limitedSubject may manage the namespace shop alone.
func limitedSubject(t *testing.T, ignore ...v1alpha1.ResourceIgnoreDifferences) *Subject {
	t.Helper()
	s := &Subject{App: &v1alpha1.Application{}, Instance: "shop", Settings: &settings.Settings{Tracking: argocd.Tracking{Method: argocd.TrackByAnnotation}}}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1alpha1.LabelSecretType: "cluster"}},
		Data:       map[string][]byte{"server": []byte("https://a.example"), "namespaces": []byte("shop"), "config": []byte("{}")},
	}
	var err error
	if s.Cluster, err = settings.ResolveCluster(v1alpha1.ApplicationDestination{Server: "https://a.example"}, []*corev1.Secret{secret}, false); err != nil {
		t.Fatal(err)
	}
	if s.Project, err = settings.LoadProject("all", nil, func(string) (*v1alpha1.AppProject, error) {
		return &v1alpha1.AppProject{Spec: v1alpha1.AppProjectSpec{Destinations: []v1alpha1.ApplicationDestination{{Server: "*", Namespace: "*"}}}}, nil
	}); err != nil {
		t.Fatal(err)
	}
	if s.Rules, err = diff.NewRules(s.Settings, ignore); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestOneBadObjectLeavesTheOthersCompared(t *testing.T) {
	object := func(kind, namespace, name string) *unstructured.Unstructured {
		return Ref{apply.Key{Kind: kind, Namespace: namespace, Name: name}, "v1"}.Stub()
	}
	for name, c := range map[string]struct {
		kind, namespace, jq string
		refused             bool
		cause, want         string
	}{
		"a kind in lower case": {"configmap", "shop", ".data", true, "spelt ConfigMap", "[bad Unknown good OutOfSync]"},
		"another namespace":    {"ConfigMap", "bank", ".data", true, "limits it to", "[bad Unknown good OutOfSync]"},
		"a jq path that fails": {"ConfigMap", "shop", ".metadata.finalizers[0:1]", false, "slices", "[bad Unknown good OutOfSync]"},
	} {
		t.Run(name, func(t *testing.T) {
			s := limitedSubject(t, v1alpha1.ResourceIgnoreDifferences{Kind: "ConfigMap", Name: "bad", JQPathExpressions: []string{c.jq}})
			live := object("ConfigMap", c.namespace, "bad")
			if err := s.Stamp(live); err != nil {
				t.Fatal(err)
			}
			comparison, err := s.Compare(t.Context(), Input{
				Manifests: []*unstructured.Unstructured{object(c.kind, c.namespace, "bad"), object("ConfigMap", "shop", "good")},
				Live:      configMaps{objects: Objects{apply.KeyOf(live): live}}, NoDryRuns: true,
			})
			if err != nil {
				t.Fatal(err)
			}
			var got []any
			for _, item := range comparison.Items {
				got = append(got, item.Name, item.Status())
			}
			if fmt.Sprint(got) != c.want || (comparison.Items[0].Refusal != nil) != c.refused || !strings.Contains(fmt.Sprint(comparison.Warnings), c.cause) {
				t.Errorf("got %v, refusal %v, warnings %v", got, comparison.Items[0].Refusal, comparison.Warnings)
			}
		})
	}
}
