package argocd_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/argocd"
)

// applicationSet generates NAME-STAGE for each stage, from the folder NAME. spec and template add YAML fields.
func (s *site) applicationSet(name, spec, template string, stages ...string) destinations {
	s.t.Helper()
	apps, elements := destinations{}, ""
	for _, stage := range stages {
		apps[name+"-"+stage] = bed.Namespace(s.t)
		elements += fmt.Sprintf("{stage: %s, namespace: %s}, ", stage, apps[name+"-"+stage])
	}
	bed.Apply(s.t, s.control, fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: %[1]s}
spec:
  generators: [{list: {elements: [%[2]s]}}]
  %[4]s
  template:
    metadata: {name: "%[1]s-{{stage}}", labels: {stage: "{{stage}}"}}
    spec:
      project: default
      source: {repoURL: "%[3]s", path: %[1]s}
      destination: {name: in-cluster, namespace: "{{namespace}}"}
      %[5]s
`, name, elements, s.URL, spec, template))
	return apps
}

func (s *site) hooksRun(namespace string) []testbed.Request {
	return writes(s.t, func(r testbed.Request) bool {
		return r.Namespace == namespace && r.Resource == "jobs" && r.Verb == "create"
	})
}

func TestAGeneratedApplicationSettles(t *testing.T) {
	s, argo := newArgoSite(t)
	publish := func(version string) string {
		manifests := configMap("settings", "version: "+version) + "\n---\n" + hook("PreSync", "succeed-1s")
		return s.Commit(files{"kept/all.yaml": manifests, "stripped/all.yaml": manifests})
	}
	commit := publish("a")
	apps := s.applicationSet("stripped", "", automated, "app")
	apps["kept-app"] = s.applicationSet("kept", "preservedFields: {labels: [flotilla.dev/slot]}", automated, "app")["kept-app"]
	fleet := s.fleet()
	argo.Start(t, argocd.ApplicationSets)

	testbed.Within(t, patience, "the fleet to give the label up", func() error {
		if !slices.ContainsFunc(fleet.All(), func(r *testbed.Replica) bool { return strings.Contains(r.Log(), "spec.preservedFields.labels") }) {
			return errors.New("no replica has warned")
		}
		return nil
	})
	for round := 1; round <= 2; round++ {
		for name, namespace := range apps {
			app := s.deployed(name, commit)
			if _, labelled := app.Labels["flotilla.dev/slot"]; labelled != (name == "kept-app") || len(s.hooksRun(namespace)) != round {
				t.Errorf("%s has the labels %v, and its hook has run %d times in %d syncs", name, app.Labels, len(s.hooksRun(namespace)), round)
			}
		}
		// What ends a sync is written before this refresh is answered.
		for name := range apps {
			s.refresh(name)
		}
		count := func() int {
			return len(writes(t, func(r testbed.Request) bool { return r.Namespace == s.control && r.Resource == "applications" }))
		}
		settled := count()
		bed.Kubectl(t, "-n", s.control, "annotate", "applicationsets", "--all", "--overwrite", "argocd.argoproj.io/application-set-refresh=true").OK(t)
		testbed.Consistently(t, 5*time.Second, "no write to a settled Application", func() error {
			if n := count() - settled; n > 0 {
				return fmt.Errorf("%d writes", n)
			}
			return nil
		})
		if round == 1 {
			commit = publish("b")
			for name := range apps {
				s.refresh(name)
			}
		}
	}

	bed.Kubectl(t, "-n", s.control, "delete", "applicationsets", "--all").OK(t)
	for _, namespace := range apps {
		bed.Kubectl(t, "-n", namespace, "wait", "--for=delete", "configmap/settings", "--timeout=100s").OK(t)
	}
}

func TestAProgressiveSyncGoesStepByStep(t *testing.T) {
	s, argo := newArgoSite(t)
	stages := []string{"dev", "test", "prod"}
	var steps []string
	for _, stage := range stages {
		steps = append(steps, fmt.Sprintf("{matchExpressions: [{key: stage, operator: In, values: [%s]}]}", stage))
	}
	// A sync of so little ends within the second in which it is asked for.
	publish := func(version string) string {
		return s.Commit(files{"shop/settings.yaml": configMap("settings", "version: "+version)})
	}
	commit := publish("a")
	apps := s.applicationSet("shop", "strategy: {type: RollingSync, rollingSync: {steps: ["+strings.Join(steps, ", ")+"]}}", "", stages...)
	s.fleet()
	argo.Start(t, argocd.ApplicationSets)

	for round := 1; round <= 2; round++ {
		if round == 2 {
			commit = publish("b")
			for _, stage := range stages {
				s.refresh("shop-" + stage)
			}
		}
		s.deployed("shop-prod", commit)
		testbed.Within(t, patience, "every step to be Healthy", func() error {
			got := bed.Kubectl(t, "-n", s.control, "get", "applicationset", "shop", "-o", "jsonpath={.status.applicationStatus[*].status}").OK(t)
			if got != "Healthy Healthy Healthy" {
				return errors.New(got)
			}
			return nil
		})
		var previous time.Time
		for _, stage := range stages {
			app := s.await("shop-"+stage, "synced", func(app *v1alpha1.Application) bool { return synced(app, commit) })
			applied := writes(t, func(r testbed.Request) bool { return r.Namespace == apps[app.Name] && r.Name == "settings" })
			at := applied[len(applied)-1].Received
			// The ApplicationSet controller asks once more when it sees that a sync has ended, which must not count.
			if len(app.Status.History) != round || at.Before(previous) {
				t.Errorf("%s has had %d syncs for %d commits, the last at %s and the step before at %s", stage, len(app.Status.History), round, at, previous)
			}
			previous = at
		}
	}
}
