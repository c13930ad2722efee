package node

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

// KillContainer sends SIGKILL to a pod's first container, as the OOM killer would.
func (b *Bed) KillContainer(t testing.TB, namespace, name string) {
	t.Helper()
	var pod corev1.Pod
	testbed.Must(t, b.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, &pod))
	if len(pod.Status.ContainerStatuses) == 0 {
		t.Fatalf("pod %s has no container yet", name)
	}
	id := strings.TrimPrefix(pod.Status.ContainerStatuses[0].ContainerID, "containerd://")
	_, err := output(b.ctr(t.Context(), pod.Spec.NodeName, "tasks", "kill", "--signal", "SIGKILL", id))
	testbed.Must(t, err)
}
