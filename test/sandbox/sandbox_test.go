// Package sandbox tests the cluster that the other tests, the demo and `make sandbox` stand on.
package sandbox

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

func TestSimulatedPodsPlayTheirPart(t *testing.T) {
	bed := testbed.New(t, testbed.Options{Level: testbed.SimulatedNodes, NoCRDs: true})
	ns := bed.Namespace(t)
	shows := func(name, want string) {
		t.Helper()
		testbed.Eventually(t, name+" to be "+want, func() error {
			var pod corev1.Pod
			if err := bed.Client.Get(t.Context(), client.ObjectKey{Namespace: ns, Name: name}, &pod); err != nil {
				return err
			}
			if len(pod.Status.ContainerStatuses) == 0 || fmt.Sprint(pod.Status.Phase, " ", pod.Status.ContainerStatuses[0].Ready) != want {
				return fmt.Errorf("%+v", pod.Status)
			}
			return nil
		})
	}
	pods := []struct{ name, restart, container, want string }{
		{"server", "Always", "image: web:1", "Running true"},
		{"slow", "Always", "image: web:ready-1s", "Running true"},
		{"stuck", "Always", "image: web:unready", "Running false"},
		{"job", "Never", "image: job", "Succeeded false"},
		{"broken", "Never", "image: job, env: [{name: SANDBOX_PLAY, value: fail-200ms}]", "Failed false"},
		{"held", "Never", "image: job:succeed-600s", "Running false"},
	}
	for _, p := range pods {
		bed.Apply(t, ns, fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {restartPolicy: %s, containers: [{name: c, %s}]}}",
			p.name, p.restart, p.container))
	}
	for _, p := range pods {
		shows(p.name, p.want)
	}
	if r := bed.Kubectl(t, "annotate", "-n", ns, "pod/held", testbed.PlayAnnotation+"=fail"); r.Code != 0 {
		t.Fatal(r)
	}
	shows("held", "Failed false")

	if r := bed.Kubectl(t, "delete", "-n", ns, "pod/server"); r.Code != 0 {
		t.Fatal(r)
	}
	if err := bed.Client.Get(t.Context(), client.ObjectKey{Namespace: ns, Name: "server"}, &corev1.Pod{}); !apierrors.IsNotFound(err) {
		t.Errorf("reading the deleted pod: %v", err)
	}
}

func TestStandInAndAuditOutliveARestart(t *testing.T) {
	bed := testbed.New(t, testbed.Options{Level: testbed.StandIn, Audit: true, NoCRDs: true})
	ns := bed.Namespace(t)
	scale := func(replicas int32) {
		t.Helper()
		bed.Apply(t, ns, fmt.Sprintf(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web}, spec: {replicas: %d,
  selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: web}]}}}}`, replicas))
		testbed.Eventually(t, "the ReplicaSet to be available", func() error {
			var rs appsv1.ReplicaSet
			if err := bed.Client.Get(t.Context(), client.ObjectKey{Namespace: ns, Name: "web"}, &rs); err != nil || rs.Status.AvailableReplicas != replicas {
				return fmt.Errorf("%+v: %w", rs.Status, err)
			}
			return nil
		})
	}
	scale(2)
	bed.StopAPIServer()
	testbed.Must(t, bed.StartAPIServer(t.Context()))
	scale(5)

	writes, err := bed.Audit(func(r testbed.Request) bool { return r.Wrote() && r.Resource == "replicasets" })
	testbed.Must(t, err)
	if len(writes) != 2 || writes[0].User != "admin" || writes[1].Code != 200 {
		t.Errorf("want admin's create and update, got %+v", writes)
	}
	if r := bed.Kubectl(t, "version"); !strings.Contains(r.Stdout, "Server Version: v1.") {
		t.Error(r)
	}
}
