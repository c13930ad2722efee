package argocd_test

import (
	"encoding/json"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

func (s *site) app(args ...string) testbed.Result {
	s.t.Helper()
	return bed.Flotilla(s.t, append([]string{"app", "--argocd-namespace", s.control}, args...)...)
}

func TestCommandsReleaseAndRollBack(t *testing.T) {
	s := newSite(t)
	first := s.Commit(files{
		"shop/web.yaml": workload("1"), "shop/secret.yaml": secret(""), "shop/hook.yaml": hook("PreSync", "1"),
		"shop/old.yaml": configMap("old", ""), "shop/settings.yaml": configMap("settings", "colour: red"),
	})
	expect(t, s.app("list"), 0, "No Applications found")
	namespace := s.create("shop", "")
	s.fleet()
	expect(t, s.app("get", "shop", "--refresh"), 0, "Sync: OutOfSync", "Health: Missing", "Revision: "+first[:7], "Deployment "+namespace+" web OutOfSync")
	expect(t, s.app("diff", "shop"), 1, "+ colour: red", "+ password: ++++++++", "5 of 6 objects differ")
	expect(t, s.app("wait", "shop", "--timeout=1s"), 3, "timed out")
	expect(t, s.app("sync", "shop", "--dry-run"), 0, "Operation Succeeded")
	expect(t, s.app("sync", "shop", "--resource=configmap/settings"), 0, "ConfigMap "+namespace+"/settings Synced")
	expect(t, s.app("diff", "shop"), 1, "4 of 6 objects differ")
	expect(t, s.app("sync", "shop"), 0, "PreSync hook Job "+namespace+"/presync Succeeded", "Operation Succeeded")
	expect(t, s.app("wait", "shop"), 0, "Synced, Healthy")
	expect(t, s.app("diff", "shop"), 0)
	expect(t, s.app("diff", "shop", "--server-side"), 0)
	expect(t, s.app("list"), 0, "shop default in-cluster/"+namespace+" Synced Healthy "+first[:7]+" manual")

	second := s.Commit(files{"shop/secret.yaml": secret("-new"), "shop/old.yaml": "", "shop/settings.yaml": configMap("settings", "colour: blue")})
	expect(t, s.app("diff", "shop"), 1, "- colour: red + colour: blue", "- password: ++++++++ + password: ++++++++++++ same: ++++++++", "- name: old")
	expect(t, s.app("diff", "shop", "--revision", first), 0)
	expect(t, s.app("sync", "shop", "--prune"), 0, "ConfigMap "+namespace+"/old Pruned")
	expect(t, s.app("wait", "shop"), 0, "Synced, Healthy")
	expect(t, s.app("history", "shop"), 0, first[:7]+" admin", second[:7]+" admin")

	expect(t, s.app("rollback", "shop"), 0, "Operation Succeeded")
	var settings corev1.ConfigMap
	testbed.Must(t, bed.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "settings"}, &settings))
	var history []v1alpha1.RevisionHistory
	testbed.Must(t, json.Unmarshal([]byte(s.app("history", "shop", "-o", "json").OK(t)), &history))
	if settings.Data["colour"] != "red" || len(history) != 3 || history[2].Revision != first {
		t.Errorf("after the rollback: %v, and the history is %+v", settings.Data, history)
	}
	if hooks := writes(t, func(r testbed.Request) bool {
		return r.Namespace == namespace && r.Resource == "jobs" && r.Verb == "create"
	}); len(hooks) != 2 {
		t.Errorf("the hook ran %d times in two syncs and a rollback", len(hooks))
	}
	expect(t, s.app("get", "shop", "-o", "yaml"), 0, "kind: Application")
}

func TestCommandsReportFailures(t *testing.T) {
	s := newSite(t)
	s.Commit(files{
		"stuck/hook.yaml": hook("PreSync", "manual"), "stuck/settings.yaml": configMap("settings", ""),
		"failing/hook.yaml": hook("PreSync", "fail"), "failing/settings.yaml": configMap("settings", ""),
		"broken/secret.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: *hunter2}",
		"sick/job.yaml":      `{apiVersion: batch/v1, kind: Job, metadata: {name: job}, spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: job, image: "job:fail"}]}}}}`,
	})
	s.create("stuck", "")
	s.patch("stuck", `{"status": {"operationState": {"phase": "Succeeded", "startedAt": "2020-01-01T00:00:00Z", "operation": {"initiatedBy": {"username": "admin"}}}}}`)
	waiting := make(chan testbed.Result, 1)
	go func() { waiting <- s.app("sync", "stuck") }()
	s.await("stuck", "asked to sync", func(app *v1alpha1.Application) bool { return app.Operation != nil })
	expect(t, s.app("terminate", "stuck"), 0, "withdrawn")
	expect(t, <-waiting, 1, "removed or replaced")
	s.create("failing", "")
	s.create("broken", "")
	s.create("sick", automated)
	s.fleet()

	expect(t, s.app("sync", "stuck", "--async"), 0, "operation requested")
	expect(t, s.app("wait", "stuck", "--operation", "--timeout=1s"), 3, "timed out")
	s.await("stuck", "running its hook", func(app *v1alpha1.Application) bool {
		state := app.Status.OperationState
		return state != nil && state.SyncResult != nil && len(state.SyncResult.Resources) > 0
	})
	expect(t, s.app("sync", "stuck"), 1, "has an operation under way")
	expect(t, s.app("terminate", "stuck"), 0, "Failed: Operation terminated")
	expect(t, s.app("terminate", "stuck"), 1, "no operation under way")

	expect(t, s.app("sync", "failing"), 2, "presync Failed")
	expect(t, s.app("wait", "failing"), 2, "the last sync failed")
	expect(t, s.app("diff", "broken"), 2, "broken/secret.yaml")
	expect(t, s.app("sync", "broken"), 2, "ComparisonError", "broken/secret.yaml")
	expect(t, s.app("wait", "sick"), 2, "sick is Degraded")
	expect(t, s.app("rollback", "sick"), 1, "automated sync would undo")
	expect(t, s.app("get", "absent"), 1, "not found")
	expect(t, s.app("diff", "absent"), 2, "not found")
	expect(t, s.app("snyc", "sick"), 1, "unknown command")
}

func TestArgoCDsCommandsWorkInCoreMode(t *testing.T) {
	s, argo := newArgoSite(t)
	// As it starts, the CLI opens a port-forward to the repo-server's pod. These commands send nothing over it.
	talkingNode(t, "core")
	bed.Apply(t, s.control, `{apiVersion: v1, kind: Pod, metadata: {name: repos, labels: {app.kubernetes.io/name: argocd-repo-server}},
		spec: {nodeName: core, containers: [{name: idle, image: idle}]}}`)
	bed.Kubectl(t, "-n", s.control, "wait", "--for=condition=Ready", "pod/repos", "--timeout=100s").OK(t)
	commit := s.Commit(files{"core/web.yaml": workload("ready-2s")})
	namespace := s.create("core", automated)
	s.fleet()
	expect(t, argo.Core(t, "app", "wait", "core", "--timeout=100"), 0, "Health Status: Healthy", "Phase: Succeeded")
	expect(t, argo.Core(t, "app", "list"), 0, s.control+"/core https://kubernetes.default.svc "+namespace+" default Synced Healthy Auto-Prune")
	expect(t, argo.Core(t, "app", "get", "core"), 0, "apps Deployment "+namespace+" web Synced Healthy", "("+commit[:7]+")")
	expect(t, argo.Core(t, "app", "history", "core"), 0, "("+commit[:7]+")")
	next := s.Commit(files{"core/web.yaml": workload("2")})
	expect(t, argo.Core(t, "app", "get", "core", "--refresh"), 0, "("+next[:7]+")")
}
