package argocd_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/argocd"
)

// destinations holds each Application's namespace by its name.
type destinations map[string]string

func release(version string) files {
	manifests := workload(version) + "---\n" + hook("PreSync", "1") + "---\n" + hook("PostSync", "1") + "---\n" + secret(version)
	return files{
		"plain/all.yaml": manifests, "server-side/all.yaml": manifests,
		"kustomize/all.yaml": manifests, "kustomize/kustomization.yaml": "resources: [all.yaml]\nconfigMapGenerator: [{name: settings, literals: [a=" + version + "]}]",
		"helm/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}", "helm/templates/all.yaml": manifests,
		"helm/templates/about.yaml": configMap("about", `text: "{{ .Release }} {{ .Capabilities.KubeVersion }}"`),
	}
}

func TestApplicationsAreTakenOverAndHandedBack(t *testing.T) {
	for _, method := range []string{"annotation", "label"} {
		t.Run(method, func(t *testing.T) {
			s, argo := newArgoSite(t)
			bed.Kubectl(t, "-n", s.control, "patch", "configmap", "argocd-cm", "-p", `{"data": {"application.resourceTrackingMethod": "`+method+`"}}`).OK(t)
			// Applications of one name would claim each other's objects, in whichever control namespace.
			commitRelease := func(version string) string {
				content := files{}
				for name, text := range release(version) {
					content[method+"-"+name] = text
				}
				return s.Commit(content)
			}
			commit, apps := commitRelease("1"), destinations{}
			for _, name := range []string{method + "-plain", method + "-kustomize", method + "-helm"} {
				apps[name] = s.create(name, automated)
			}
			apps[method+"-server-side"] = s.create(method+"-server-side", "syncPolicy: {automated: {selfHeal: true}, syncOptions: [ServerSideApply=true]}")
			fleet := s.takeOver(argo, apps, commit)

			commit = commitRelease("2")
			for name := range apps {
				s.refresh(name)
			}
			s.handBack(argo, fleet, apps, commit)
		})
	}
}

func TestTheExampleAppsAreTakenOverAndHandedBack(t *testing.T) {
	clone := examplesClone(t)
	s, argo := newArgoSite(t)
	commit, apps := s.serve(clone), destinations{}
	for _, name := range examples {
		if name != "blue-green" { // No Rollout controller serves this site.
			apps[name] = s.create(name, automated)
		}
	}
	s.handBack(argo, s.takeOver(argo, apps, commit), apps, commit)
}

func (s *site) takeOver(argo *argocd.Installation, apps destinations, commit string) (fleet *testbed.Fleet) {
	s.t.Helper()
	controller := argo.Start(s.t, argocd.Controller, "--persist-resource-health")
	s.undisturbed("the takeover", apps, commit, func() {
		controller.Kill()
		fleet = s.fleet()
	})
	return fleet
}

func (s *site) handBack(argo *argocd.Installation, fleet *testbed.Fleet, apps destinations, commit string) {
	s.t.Helper()
	s.undisturbed("the way back", apps, commit, func() {
		fleet.Stop()
		argo.Start(s.t, argocd.Controller, "--persist-resource-health")
	})
}

// undisturbed lets the Applications settle, changes their controller, and expects that the new one finds nothing to do.
func (s *site) undisturbed(what string, apps destinations, commit string, change func()) {
	s.t.Helper()
	before := map[string][]string{}
	for name, namespace := range apps {
		s.await(name, "settled before "+what, func(app *v1alpha1.Application) bool { return synced(app, commit) && well(app) })
		before[name] = s.standing(s.refresh(name), namespace)
	}
	change()
	for _, name := range slices.Sorted(maps.Keys(apps)) {
		s.refresh(name) // An automated sync that followed the first comparison shows in the second.
		if diff := cmp.Diff(before[name], s.standing(s.refresh(name), apps[name])); diff != "" {
			s.t.Errorf("%s changed %s:\n%s", what, name, diff)
		}
	}
}

// standing describes all that a change of controller must leave alone.
func (s *site) standing(app *v1alpha1.Application, namespace string) []string {
	s.t.Helper()
	status := app.Status
	lines := []string{fmt.Sprintf("%s, %s, %d syncs, the last at %s, pending %v, conditions %v",
		status.Sync.Status, status.Health.Status, len(status.History), status.OperationState.StartedAt, app.Operation, status.Conditions)}
	for _, r := range status.Resources {
		if !r.Hook {
			lines = append(lines, fmt.Sprint(r.Kind, " ", r.Name, " ", r.Status))
		}
	}
	for _, kind := range []schema.GroupVersionKind{
		{Version: "v1", Kind: "PodList"}, {Group: "batch", Version: "v1", Kind: "JobList"},
		{Group: "apps", Version: "v1", Kind: "DeploymentList"}, {Group: "apps", Version: "v1", Kind: "ReplicaSetList"},
	} {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(kind)
		testbed.Must(s.t, bed.Client.List(s.t.Context(), &list, client.InNamespace(namespace)))
		for _, item := range list.Items {
			if item.DeletionTimestamp == nil {
				lines = append(lines, fmt.Sprint(kind.Kind, " ", item.Name, " ", item.UID, " ", item.Generation))
			}
		}
	}
	slices.Sort(lines)
	return lines
}
