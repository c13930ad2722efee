package compare

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/diff"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/manifest"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// configMaps is a cluster that serves no other kind. Like discovery, it knows that one in lower case too.
type configMaps struct {
	objects Objects
	// readErr fails each read, and dryRunErr each dry run.
	readErr, dryRunErr error
	dryRuns            int
}

func (c *configMaps) Observe(context.Context, []Ref) (Objects, error) { return c.objects, c.readErr }
func (c *configMaps) Server() Server                                  { return c }

func (*configMaps) Mapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{corev1.SchemeGroupVersion})
	mapper.Add(corev1.SchemeGroupVersion.WithKind("configmap"), meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.RESTScopeNamespace)
	return mapper
}

func (c *configMaps) Get(_ context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return c.objects[apply.KeyOf(obj)], nil
}

func (c *configMaps) WriteDryRun(_ context.Context, change apply.Change) (*unstructured.Unstructured, error) {
	if c.dryRuns++; c.dryRunErr != nil {
		return nil, c.dryRunErr
	}
	return change.Merged()
}

// limitedSubject may manage the namespace shop alone.
func limitedSubject(t *testing.T, ignore ...v1alpha1.ResourceIgnoreDifferences) *Subject {
	t.Helper()
	s := &Subject{App: &v1alpha1.Application{}, Instance: "shop", Settings: &settings.Settings{Tracking: argocd.Tracking{Method: argocd.TrackByAnnotation}}}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1alpha1.LabelSecretType: "cluster"}},
		Data:       map[string][]byte{"server": []byte("https://a.example"), "namespaces": []byte("shop"), "config": []byte("{}")},
	}
	s.App.Spec.Destination.Namespace = "shop"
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
				Live:      &configMaps{objects: Objects{apply.KeyOf(live): live}}, NoDryRuns: true,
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

// configMap takes the inside of its metadata, in YAML's flow style.
func configMap(t *testing.T, metadata, value string) *unstructured.Unstructured {
	t.Helper()
	objects, err := manifest.Parse([]byte("{apiVersion: v1, kind: ConfigMap, metadata: {" + metadata + "}, data: {k: " + value + "}}"))
	if err != nil {
		t.Fatal(err)
	}
	return objects[0]
}

// deployed is a cluster in which the Application instance has applied objects.
func deployed(t *testing.T, s *Subject, instance string, objects ...*unstructured.Unstructured) *configMaps {
	t.Helper()
	cluster := &configMaps{objects: Objects{}}
	for _, obj := range objects {
		obj.SetNamespace("shop")
		if err := s.Settings.Tracking.Stamp(obj, instance, "shop"); err != nil {
			t.Fatal(err)
		}
		live, err := apply.Recorded(obj)
		if err != nil {
			t.Fatal(err)
		}
		cluster.objects[apply.KeyOf(live)] = live
	}
	return cluster
}

func mustCompare(t *testing.T, s *Subject, in Input) *Comparison {
	t.Helper()
	c, err := s.Compare(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestManifestsAreSetAgainstLiveObjects(t *testing.T) {
	type objects = []*unstructured.Unstructured
	a := func(value string) *unstructured.Unstructured { return configMap(t, "name: a", value) }
	annotated := func(annotation string) objects {
		return objects{configMap(t, "name: a, annotations: {argocd.argoproj.io/"+annotation+"}", "one")}
	}
	for name, c := range map[string]struct {
		manifests, live objects
		owner, want     string
	}{
		"the same":            {objects{a("one")}, objects{a("one")}, "shop", "Synced Healthy, a Synced"},
		"changed":             {objects{a("two")}, objects{a("one")}, "shop", "OutOfSync Healthy, a OutOfSync"},
		"missing":             {objects{a("one")}, nil, "shop", "OutOfSync Missing, a OutOfSync"},
		"partly missing":      {objects{configMap(t, "name: b", "one"), a("one")}, objects{a("one")}, "shop", "OutOfSync Healthy, a Synced, b OutOfSync"},
		"surplus":             {nil, objects{a("one")}, "shop", "OutOfSync Healthy, a OutOfSync prune"},
		"ignored surplus":     {nil, annotated("compare-options: IgnoreExtraneous"), "shop", "Synced Healthy, a OutOfSync prune"},
		"another's":           {nil, objects{a("one")}, "bank", "Synced Healthy"},
		"wanted by both":      {objects{a("one")}, objects{a("one")}, "bank", "OutOfSync Healthy, a OutOfSync, SharedResourceWarning"},
		"given twice":         {objects{a("one"), a("two")}, objects{a("two")}, "shop", "Synced Healthy, a Synced, RepeatedResourceWarning"},
		"a hook yet to run":   {annotated("hook: PreSync"), nil, "shop", "Synced Healthy"},
		"a hook that is left": {nil, annotated("hook: PreSync"), "shop", "Synced Healthy, a"},
		"a misspelt option":   {annotated("sync-options: Prune=flase"), nil, "shop", "OutOfSync Missing, a Unknown"},
	} {
		s := limitedSubject(t)
		comparison := mustCompare(t, s, Input{Manifests: c.manifests, Live: deployed(t, s, c.owner, c.live...)})
		resources := s.Resources(comparison, func(*unstructured.Unstructured) (none v1alpha1.HealthStatus, _ bool) { return none, false })
		got := fmt.Sprint(comparison.Status(), " ", s.Health(comparison, resources))
		for _, r := range resources {
			if got += strings.TrimSpace(", " + r.Name + " " + string(r.Status)); r.RequiresPruning {
				got += " prune"
			}
		}
		for _, warning := range comparison.Warnings {
			got += ", " + string(warning.Type)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestHealthIsTheWorstThatCounts(t *testing.T) {
	s := limitedSubject(t)
	comparison := mustCompare(t, s, Input{Live: deployed(t, s, "shop",
		configMap(t, "name: a", "Progressing"), configMap(t, "name: b", "Suspended"),
		configMap(t, "name: c, annotations: {"+v1alpha1.AnnotationIgnoreHealthCheck+": 'true'}", "Degraded"),
		configMap(t, "name: d, annotations: {argocd.argoproj.io/hook: Sync}", "Degraded"),
	)})
	resources := s.Resources(comparison, func(obj *unstructured.Unstructured) (v1alpha1.HealthStatus, bool) {
		status, _, _ := unstructured.NestedString(obj.Object, "data", "k")
		return v1alpha1.HealthStatus{Status: v1alpha1.HealthStatusCode(status)}, true
	})
	if got := s.Health(comparison, resources); got != v1alpha1.HealthProgressing {
		t.Errorf("got %s", got)
	}
}

func TestAFailedReadIsNeverAnAbsence(t *testing.T) {
	s, down := limitedSubject(t), errors.New("down")
	s.App.Status.Resources = []v1alpha1.ResourceStatus{{Version: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "old", RequiresPruning: true}}
	input := func(err error) Input {
		return Input{Manifests: []*unstructured.Unstructured{configMap(t, "name: a", "one")}, Live: &configMaps{readErr: err}}
	}
	if _, err := s.Compare(t.Context(), input(down)); !errors.Is(err, down) {
		t.Errorf("with the cluster down: %v", err)
	}
	oneKind := &Unreadable{}
	oneKind.Add(schema.GroupKind{Kind: "ConfigMap"}, down)
	c := mustCompare(t, s, input(oneKind))
	if c.Status() != v1alpha1.SyncUnknown || c.Items[0].Status() != v1alpha1.SyncUnknown || len(c.Unread) != 1 || c.Unread[0].RequiresPruning {
		t.Errorf("with one kind down: %s, %+v, and unread %+v", c.Status(), c.Items, c.Unread)
	}
	if _, err := s.Pair(t.Context(), input(oneKind)); !errors.Is(err, down) {
		t.Errorf("pairing with one kind down: %v", err)
	}
}

func TestEachChangeCostsOneDryRunAndARefusedOneIsTriedAgain(t *testing.T) {
	s, memo := limitedSubject(t), &Memo{}
	cluster := deployed(t, s, "shop", configMap(t, "name: a", "one"))
	refusal := apierrors.NewForbidden(schema.GroupResource{}, "a", errors.New("a policy"))
	for i, step := range []struct {
		value   string
		expire  bool
		refusal error
		want    string
	}{
		{"one", false, nil, "Synced 1"},
		{"one", true, nil, "Synced 1"},
		{"two", false, nil, "OutOfSync 2"},
		{"two", false, nil, "OutOfSync 2"},
		{"three", false, refusal, "OutOfSync 3"},
		{"three", false, refusal, "OutOfSync 3"},
		{"three", true, nil, "OutOfSync 4"},
	} {
		if cluster.dryRunErr = step.refusal; step.expire {
			memo.Expire()
		}
		c := mustCompare(t, s, Input{Manifests: []*unstructured.Unstructured{configMap(t, "name: a", step.value)}, Live: cluster, ServerSide: true, Memo: memo})
		if got := fmt.Sprint(c.Status(), " ", cluster.dryRuns); got != step.want || !errors.Is(c.Items[0].Rejection, step.refusal) {
			t.Errorf("step %d: got %s with the rejection %v, want %s", i, got, c.Items[0].Rejection, step.want)
		}
	}
}
