package node

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rollouts "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/node"
)

const webRollout = `
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: %[1]s, labels: {%[4]s}}
spec:
  replicas: 2
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      containers:
      - {name: web, image: "shop:%[2]d", readinessProbe: {periodSeconds: 1, httpGet: {port: 8080}}}
  strategy: %[3]s
---
apiVersion: v1
kind: Service
metadata: {name: %[1]s}
spec: {ports: [{port: 80}]}
`

// workloads are Rollouts of real web servers, which answer with their version.
type workloads struct {
	namespace, labels string
	count, version    int
	// held makes the first of them wait for a promotion in the middle of each release.
	held bool
}

// release starts the next version of each.
func (w *workloads) release(t testing.TB) {
	t.Helper()
	w.version++
	bed.Load(t, node.WebServer(t, strconv.Itoa(w.version)), fmt.Sprint("shop:", w.version))
	for i := range w.count {
		name := fmt.Sprint("web-", i)
		strategy := `{canary: {steps: [{setWeight: 50}, {pause: {duration: 3}}]}}`
		if i%3 == 2 {
			strategy = `{blueGreen: {activeService: ` + name + `, autoPromotionSeconds: 3, scaleDownDelaySeconds: 1}}`
		}
		if i == 0 && w.held {
			strategy = `{canary: {steps: [{setWeight: 50}, {pause: {}}]}}`
		}
		bed.Apply(t, w.namespace, fmt.Sprintf(webRollout, name, w.version, strategy, w.labels))
	}
}

// promote lets the held release go on, once it has come to its pause.
func (w *workloads) promote(t testing.TB) {
	t.Helper()
	bed.Kubectl(t, "wait", "--for=jsonpath={.status.phase}=Paused", "rollout/web-0", "-n", w.namespace, "--timeout=1m").OK(t)
	bed.Flotilla(t, "rollout", "promote", "web-0", "-n", w.namespace).OK(t)
}

// awaitReleased waits until only the last version runs, and checks that it took one revision and no restart.
func (w *workloads) awaitReleased(t testing.TB) {
	t.Helper()
	testbed.Within(t, 2*time.Minute, fmt.Sprint("the release of version ", w.version), func() error {
		var list rollouts.RolloutList
		if err := bed.Client.List(t.Context(), &list, client.InNamespace(w.namespace)); err != nil {
			return err
		}
		for _, ro := range list.Items {
			revision := ro.Annotations["rollout.argoproj.io/revision"]
			if ro.Status.Phase != rollouts.RolloutPhaseHealthy || !observed(&ro) || revision != strconv.Itoa(w.version) {
				return fmt.Errorf("%s is %s at revision %s: %s", ro.Name, ro.Status.Phase, revision, ro.Status.Message)
			}
		}
		return w.serving(t)
	})
}

func observed(ro *rollouts.Rollout) bool {
	return ro.Status.ObservedGeneration == strconv.FormatInt(ro.Generation, 10)
}

func (w *workloads) serving(t testing.TB) error {
	running := pods(t, w.namespace)
	if len(running) != 2*w.count {
		return fmt.Errorf("there are %d pods", len(running))
	}
	for _, pod := range running {
		if s := pod.Status.ContainerStatuses; len(s) == 0 || !s[0].Ready || s[0].RestartCount > 0 {
			return fmt.Errorf("pod %s has %+v", pod.Name, s)
		}
		if !bed.Local() {
			continue
		}
		if version, err := fetch(pod.Status.PodIP); err != nil || version != strconv.Itoa(w.version) {
			return fmt.Errorf("pod %s answers %q: %w", pod.Name, version, err)
		}
	}
	return nil
}

func fetch(ip string) (string, error) {
	resp, err := (&http.Client{Timeout: 5 * time.Second}).Get("http://" + ip + ":8080")
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func pods(t testing.TB, namespace string) []corev1.Pod {
	t.Helper()
	var list corev1.PodList
	testbed.Must(t, bed.Client.List(t.Context(), &list, client.InNamespace(namespace)))
	return list.Items
}

// containers returns the id of each running pod's container, which a restart of either would change.
func containers(t testing.TB, namespace string) map[string]string {
	t.Helper()
	ids := map[string]string{}
	for _, pod := range pods(t, namespace) {
		if s := pod.Status.ContainerStatuses; len(s) > 0 && s[0].State.Running != nil {
			ids[pod.Name] = s[0].ContainerID
		}
	}
	return ids
}

func expectContainers(t testing.TB, namespace string, want map[string]string) {
	t.Helper()
	got := containers(t, namespace)
	maps.DeleteFunc(got, func(name, _ string) bool { return want[name] == "" })
	if len(want) == 0 || !maps.Equal(got, want) {
		t.Errorf("containers in %s changed\nfrom %v\nto   %v", namespace, want, got)
	}
}
