package argocd_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/apptest"
	"github.com/flotilla-dev/flotilla/test/testbed/gittest"
)

// examples are the folders of argocd-example-apps, but for helm-dependency, whose chart is on the internet, and the plugins.
var examples = []string{
	"guestbook", "helm-guestbook", "kustomize-guestbook", "jsonnet-guestbook", "jsonnet-guestbook-tla",
	"helm-hooks", "pre-post-sync", "sync-waves", "sock-shop", "blue-green",
}

func examplesClone(t *testing.T) string {
	folder := os.Getenv("FLOTILLA_ARGOCD_EXAMPLES")
	if folder == "" {
		t.Skip("set FLOTILLA_ARGOCD_EXAMPLES to a clone of argoproj/argocd-example-apps")
	}
	return folder
}

// serve makes a clone's commit the site's.
func (s *site) serve(clone string) (commit string) {
	s.Git("fetch", "--quiet", "--update-shallow", clone, "HEAD:refs/heads/main")
	return s.Git("rev-parse", "main")
}

// well is Healthy, but for load balancers, which nothing provides here.
func well(app *v1alpha1.Application) bool {
	return !slices.ContainsFunc(app.Status.Resources, func(r v1alpha1.ResourceStatus) bool {
		return r.Health != nil && r.Health.Status != v1alpha1.HealthHealthy && r.Kind != "Service" && r.Kind != "Ingress"
	})
}

// The examples are created by their own app-of-apps, which insists on the namespace argocd.
func TestTheExampleAppsSyncUnchanged(t *testing.T) {
	clone := examplesClone(t)
	t.Parallel()
	s := &site{Repo: gittest.New(t), t: t, control: "argocd"}
	commit := s.serve(clone)
	bed.Apply(t, s.control, apptest.Control(s.control))
	children := ""
	for _, name := range examples {
		if children += "{name: " + name; name == "helm-guestbook" || name == "blue-green" {
			children += ", tool: {helm: {releaseName: " + name + "}}" // as in the chart's own values
		}
		children += "}, "
	}
	bed.Apply(t, s.control, fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: apps}
spec:
  project: default
  destination: {name: in-cluster, namespace: argocd}
  %[3]s
  source:
    repoURL: %[1]s
    path: apps
    helm:
      valuesObject:
        config: {spec: {source: {repoURL: "%[1]s", targetRevision: main}}}
        applications: [%[2]s {name: plugin, path: plugins/kasane, tool: {plugin: {name: kasane}}}]
`, s.URL, children, automated))
	s.fleet("--controllers=rollout")

	s.await("apps", "synced", func(app *v1alpha1.Application) bool { return synced(app, commit) })
	for _, name := range examples {
		app := s.await("example."+name, "synced", func(app *v1alpha1.Application) bool { return synced(app, commit) && well(app) })
		t.Logf("%s: %s, %d objects, %s", name, app.Status.SourceType, len(app.Status.Resources), app.Status.Health.Status)
		if len(app.Status.History) != 1 || len(app.Status.Conditions) > 0 {
			t.Errorf("%s: %d syncs, and the conditions %v", name, len(app.Status.History), app.Status.Conditions)
		}
	}
	refused := s.await("example.plugin", "refused", func(app *v1alpha1.Application) bool { return len(app.Status.Conditions) > 0 })
	expectText(t, fmt.Sprint(refused.Status.Conditions), "InvalidSpecError", "plugin is not supported")

	for namespace, want := range map[string]string{
		"pre-post-sync": "jobs services deployments jobs",
		"helm-hooks":    "jobs jobs replicasets services jobs",
		"sync-waves":    "jobs services replicasets jobs services replicasets jobs",
	} {
		var order []string
		for _, r := range writes(t, func(r testbed.Request) bool {
			return r.Namespace == namespace && r.Verb == "create" && r.Resource != "namespaces"
		}) {
			order = append(order, r.Resource)
		}
		if got := strings.Join(order, " "); got != want {
			t.Errorf("%s was created in the order %q, want %q", namespace, got, want)
		}
	}
}
