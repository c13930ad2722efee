package application_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

// project gives the Application a project of its own, which permits its repository and its namespace and has
// more fields. It returns the overlay that joins it.
func (a app) project(more string) string {
	a.Helper()
	bed.Apply(a, a.Control, fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: %s, finalizers: [%s]},
  spec: {sourceRepos: [%q], destinations: [{name: in-cluster, namespace: %s}], %s}}`, a.Name(), v1alpha1.FinalizerResources, a.Repo.URL, a.Namespace, more))
	return "spec: {project: " + a.Name() + "}"
}

func TestProjectLimitsSourcesAndDestinations(t *testing.T) {
	a := newApp(t)
	revision := a.start(configMap("a", "1"), automated, "spec: {project: "+a.Name()+"}")
	a.WaitCondition(v1alpha1.ConditionInvalidSpecError, "does not exist")
	a.project("")
	a.WaitSynced(revision)

	other := a.Repo.URL + "/../other.git"
	a.Sync(fmt.Sprintf("source: {repoURL: %q, path: .}", other))
	a.WaitOperation(v1alpha1.OperationError, "does not permit the repository")
	a.Patch("spec: {destination: {namespace: default}}")
	a.WaitCondition(v1alpha1.ConditionInvalidSpecError, "does not permit the destination")
	a.Sync("")
	a.WaitOperation(v1alpha1.OperationError, "does not permit the destination")
	a.Patch(fmt.Sprintf("spec: {destination: {namespace: %s}, source: {repoURL: %q}}", a.Namespace, other))
	a.WaitCondition(v1alpha1.ConditionInvalidSpecError, "does not permit the repository")
}

func TestProjectLimitsObjects(t *testing.T) {
	a := newApp(t)
	elsewhere, role := bed.Namespace(t), "rbac.authorization.k8s.io/v1 ClusterRole"
	bed.Apply(t, a.Namespace, manifest("v1 Secret", "theirs", "stringData: {a: b}")+manifest(role, a.Name(), ""))
	a.start(configMap("a", "1"), a.project("namespaceResourceBlacklist: [{group: '', kind: Secret}]"))
	for _, c := range []struct{ manifest, fields, want string }{
		{fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: %s}}", elsewhere), "", "namespace " + elsewhere + " is not permitted"},
		{manifest("v1 Secret", "theirs", ""), "", "Secret is not permitted"},
		{manifest("v1 Secret", "theirs", "", "hook: PostSync"), "", "Secret is not permitted"},
		{manifest("v1 secret", "theirs", "", "hook: PreSync"), "", "its kind is spelt Secret"},
		{manifest(role, a.Name(), ""), "", "ClusterRole is not permitted"},
		{manifest("rbac.authorization.k8s.io/v9 ClusterRole", a.Name(), "", "hook: PreSync"), "syncOptions: [SkipDryRunOnMissingResource=true]", "ClusterRole is not permitted"},
		{"", fmt.Sprintf("manifests: [%q]", manifest("v1 Secret", "theirs", "")), "Secret is not permitted"},
	} {
		a.push(configMap("a", "1") + c.manifest)
		a.Sync(c.fields)
		state := a.Wait("the end", func(app *v1alpha1.Application) bool { return app.Operation == nil }).Status.OperationState
		if state.Phase == v1alpha1.OperationSucceeded || !strings.Contains(state.Message, c.want) {
			t.Errorf("%s: %s: %s", c.manifest, state.Phase, state.Message)
		}
	}
	a.equal("writes", fmt.Sprint(a.did("create"), a.did("patch"), a.did("delete")), "[] [] []")
	a.equal("the ClusterRole", a.live(role, a.Name()).GetDeletionTimestamp(), "<nil>")
}

func TestProjectLimitsPruningAndDeletion(t *testing.T) {
	a := newApp(t)
	a.WaitSynced(a.start(configMap("a", "1")+manifest("v1 Secret", "s", ""), automated, cascading, a.project("")))
	a.project("namespaceResourceWhitelist: [{group: '', kind: ConfigMap}]")
	a.WaitStatus(v1alpha1.OutOfSync, v1alpha1.HealthHealthy)
	a.WaitSynced(a.push(configMap("a", "2")))

	project := &v1alpha1.AppProject{ObjectMeta: metav1.ObjectMeta{Namespace: a.Control, Name: a.Name()}}
	testbed.Must(t, bed.Client.Delete(t.Context(), project))
	a.equal("with the project held", a.Refresh().Status.Conditions, "[]")
	a.remove()
	a.waitRemoved()
	a.equal("deleted", a.did("delete"), "[a]")
	a.waitFor("the project to go", func() bool { return apierrors.IsNotFound(bed.Client.Get(t.Context(), a.Key(), project)) })
}

func TestSourceNamespaces(t *testing.T) {
	a := newApp(t)
	home := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "team-"}}
	testbed.Must(t, bed.Client.Create(t.Context(), home))
	tenant, stranger := a.sibling("tenant"), a.sibling("stranger")
	tenant.Control, stranger.Control = home.Name, a.Namespace
	stranger.Create(automated)
	revision := tenant.start(configMap("a", "1"), automated, a.project(""))
	tenant.WaitCondition(v1alpha1.ConditionInvalidSpecError, "sourceNamespaces")
	a.project("sourceNamespaces: [team-*]")
	tenant.WaitSynced(revision)
	a.equal("tracking id", a.live(configMaps, "a").GetAnnotations()[v1alpha1.AnnotationTrackingID], home.Name+"_"+tenant.Name()+":/ConfigMap:"+a.Namespace+"/a")
	a.equal("status outside --application-namespaces", stranger.Get().Status.Sync.Status, "")
}

func TestSyncWindows(t *testing.T) {
	a := newApp(t)
	const window = "syncWindows: [{kind: deny, schedule: '* * * * *', duration: 1h, applications: ['*'], manualSync: %t}]"
	first := a.start(configMap("a", "1"), automated, a.project(fmt.Sprintf(window, false)))
	a.equal("automated operation", a.WaitStatus(v1alpha1.OutOfSync, v1alpha1.HealthMissing).Status.OperationState, "<nil>")
	a.Sync("")
	a.WaitOperation(v1alpha1.OperationRunning, "blocked by sync window")
	a.project(fmt.Sprintf(window, true))
	a.WaitSynced(first)
	second := a.push(configMap("a", "2"))
	a.equal("automated operation", a.Refresh().Operation, "<nil>")
	a.project("")
	a.WaitSynced(second)
}

func TestImpersonation(t *testing.T) {
	a := newApp(t)
	bed.Apply(t, a.Namespace, `
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: deployer}, rules: [{apiGroups: [""], resources: [configmaps], verbs: [create, patch]}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: deployer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: deployer}
subjects: [{kind: ServiceAccount, name: deployer}]`)
	a.start(configMap("a", "1")+manifest("v1 Secret", "s", ""), cascading, a.project("destinationServiceAccounts: [{server: '*', namespace: '*', defaultServiceAccount: deployer}]"))
	account := fmt.Sprintf("system:serviceaccount:%s:deployer", a.Namespace)
	a.Sync("")
	a.WaitOperation(v1alpha1.OperationFailed, account+`" cannot create resource "secrets"`)
	a.equal("created", a.did("create"), "[a]")
	a.remove()
	a.WaitCondition(v1alpha1.ConditionDeletionError, account+`" cannot delete`)
}

func TestOrphans(t *testing.T) {
	a := newApp(t)
	bed.Apply(t, a.Namespace, configMap("orphan", "1")+configMap("known", "1"))
	a.start(configMap("a", "1"), automated, a.project("orphanedResources: {warn: true, ignore: [{name: known}]}"))
	a.WaitCondition(v1alpha1.ConditionOrphanedResourceWarning, "has 1 orphaned")
}
