package application_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

func TestOneCommitGivesACRDAFieldAndUsesIt(t *testing.T) {
	for _, option := range []string{"ServerSideApply=true", "ApplyOutOfSyncOnly=true"} {
		t.Run(option, func(t *testing.T) {
			a := newApp(t)
			group := a.Namespace + ".example.com"
			things := group + "/v1 Thing"
			version := func(schema, spec string) string {
				return strings.Replace(crd(group, "Thing", "Namespaced"), "x-kubernetes-preserve-unknown-fields: true",
					"properties: {spec: {type: object, properties: {"+schema+"}}}", 1) + manifest(things, "thing", "spec: {"+spec+"}")
			}
			a.WaitSynced(a.start(version("size: {type: integer}", "size: 1"), automated, noRetry, options(option)))
			a.WaitSynced(a.push(version("size: {type: integer}, colour: {type: string}", "size: 1, colour: red")))
			a.equal("spec", a.field(things, "thing", "spec"), "map[colour:red size:1]")
		})
	}
}

func TestABindingFollowsItsRole(t *testing.T) {
	a := newApp(t)
	const bindings = "rbac.authorization.k8s.io/v1 RoleBinding"
	binding := func(role string) string {
		return manifest(bindings, "web", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "+role+"}")
	}
	a.WaitSynced(a.start(binding("edit"), automated, noRetry))
	a.WaitSynced(a.push(binding("view")))
	a.equal("role", a.field(bindings, "web", "roleRef.name"), "view")
}

func TestAStuckSyncGivesWayToTheCommitThatMendsIt(t *testing.T) {
	later := configMap("later", "1", "sync-wave: 1")
	for name, c := range map[string]struct{ broken, mended, message string }{
		"health":  {gadget("g", "Progressing"), gadget("g", "Healthy"), "healthy state"},
		"retries": {configMap("Bad_Name", "1"), configMap("good", "1"), "Retrying attempt"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newApp(t)
			a.start(c.broken+later, automated, "spec: {syncPolicy: {retry: {limit: -1, backoff: {duration: 1h, maxDuration: 1h}}}}")
			a.WaitOperation(v1alpha1.OperationRunning, c.message)
			revision := a.push(c.mended + later)
			a.equal("the new sync waits at first", a.Get().Status.OperationState.SyncResult.Revision != revision, true)
			a.Patch(fmt.Sprintf("status: {operationState: {startedAt: %q}}", time.Now().Add(-time.Minute).UTC().Format(time.RFC3339)))
			a.WaitSynced(revision)
			a.equal("the later wave", a.Value("later"), "1")
		})
	}
}

func TestDriftThatAnUpgradeRevealsWaitsForTheNextEdit(t *testing.T) {
	a := newApp(t)
	const policies = "networking.k8s.io/v1 NetworkPolicy"
	skip := func(value string) {
		a.Patch(fmt.Sprintf("metadata: {annotations: {%s: %s}}", v1alpha1.AnnotationSkipReconcile, value))
	}
	revision := a.start(manifest(policies, "db", "spec: {podSelector: {}, ingress: [{ports: [{port: 80}]}]}"), automated)
	a.WaitSynced(revision)
	// An earlier release would not have seen this edit, nor written observedAt.
	skip("'true'")
	a.edit(policies, "db", "spec: {ingress: [{ports: [{port: 80, endPort: 90}]}]}")
	a.Patch("status: {observedAt: null}\n" + selfHealing)
	skip("null")
	a.WaitCondition("InheritedDriftWarning", "db")
	got := a.Refresh()
	a.equal("status and writes", fmt.Sprint(got.Status.Sync.Status, a.did("patch")), "OutOfSync[]")

	// In a rolling upgrade, an earlier release may serve it once more.
	skip("'true'")
	a.Patch(fmt.Sprintf("status: {conditions: null, sync: {status: Synced}, resources: [%s]}",
		"{group: networking.k8s.io, version: v1, kind: NetworkPolicy, name: db, status: Synced, namespace: "+a.Namespace+"}"))
	skip("null")
	got = a.Refresh()
	a.equal("status and writes after that", fmt.Sprintf("%s %t %s", got.Status.Sync.Status, got.Operation != nil, a.did("patch")), "OutOfSync false []")

	a.edit(policies, "db", "spec: {ingress: [{ports: [{port: 80, endPort: 91}]}]}")
	a.waitFor("self-heal", func() bool {
		return a.field(policies, "db", "spec.ingress") == "[map[ports:[map[port:80 protocol:TCP]]]]"
	})
}
