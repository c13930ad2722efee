package node

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/node"
)

const triggeredConfig = `
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata: {name: web}
spec:
  tags: [{name: live, from: {kind: DockerImage, name: %q}, importPolicy: {scheduled: true, insecure: true}}]
---
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata: {name: web}
spec:
  replicas: 1
  triggers: [{type: ImageChange, imageChangeParams: {automatic: true, containerNames: [web], from: {name: "web:live"}}}]
  strategy:
    rollingParams:
      pre:
        failurePolicy: Abort
        execNewPod: {command: [sh, -c, 'echo $OPENSHIFT_DEPLOYMENT_NAME $(cat /www/index.html); ! grep -q broken /www/index.html']}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: " ", readinessProbe: {periodSeconds: 1, httpGet: {port: 8080}}}]
`

func TestPushedImageRollsOutThroughItsHook(t *testing.T) {
	bed.NeedLocal(t)
	t.Parallel()
	install(t)
	ns := bed.Namespace(t)
	push := func(body string) string { return bed.Push(t, node.WebServer(t, body), ns+"/web:live") }
	expect := func(version int, pushed, phase, served string) {
		t.Helper()
		name := fmt.Sprint("web-", version)
		testbed.Eventually(t, name+" to be "+phase, func() error {
			var rc corev1.ReplicationController
			if err := bed.Client.Get(t.Context(), client.ObjectKey{Namespace: ns, Name: name}, &rc); err != nil {
				return err
			}
			if got := deployconfig.Phase(&rc); string(got) != phase {
				return fmt.Errorf("it is %s", got)
			}
			return servedBy(pods(t, ns), served)
		})
		if log := bed.Kubectl(t, "logs", "-n", ns, name+"-hook-pre").OK(t); strings.TrimSpace(log) != name+" "+pushed {
			t.Errorf("the hook of %s printed %q", name, log)
		}
	}

	bed.Apply(t, ns, fmt.Sprintf(triggeredConfig, push("first")))
	expect(1, "first", "Complete", "first")
	push("second")
	expect(2, "second", "Complete", "second")
	push("broken")
	expect(3, "broken", "Failed", "second")
}

// servedBy checks that the config has one pod, which runs an image by its digest and gives the answer.
func servedBy(all []corev1.Pod, want string) error {
	servers := slices.DeleteFunc(all, func(pod corev1.Pod) bool { return pod.Labels["app"] != "web" })
	if len(servers) != 1 || !strings.Contains(servers[0].Spec.Containers[0].Image, "@sha256:") || servers[0].Status.PodIP == "" {
		return fmt.Errorf("the pods are %v", servers)
	}
	if got, err := fetch(servers[0].Status.PodIP); err != nil || got != want {
		return fmt.Errorf("pod %s answers %q: %w", servers[0].Name, got, err)
	}
	return nil
}
