// Package deploymentconfig_test runs DeploymentConfigs and ImageStreams on a fleet of three, with simulated pods.
package deploymentconfig_test

import (
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"testing"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

var bed testbed.Bed

func TestMain(m *testing.M) {
	policy, err := os.ReadFile("../../charts/flotilla/policies/oc-rollout-latest.yaml")
	if err != nil {
		log.Fatal(err)
	}
	bed.Main(m, testbed.Options{
		Manifests: []string{string(policy)},
		Level:     testbed.SimulatedNodes, Replicas: 3, Audit: true, Args: []string{"--image-import-interval=2s", "--image-history=3"},
		Schemes: []func(*runtime.Scheme) error{dcv1.AddToScheme, isv1.AddToScheme},
	})
}

// project is a test and its namespace.
type project struct {
	*testing.T
	ns string
}

func newProject(t *testing.T) project {
	t.Parallel()
	return project{t, bed.Namespace(t)}
}

// config returns a manifest with two replicas. more holds further fields of the spec, in YAML's flow style.
func config(name, image, more string) string {
	return fmt.Sprintf(`---
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata: {name: %s}
spec: {replicas: 2, template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: web, image: %q}]}}, %s}
`, name, image, more)
}

func onImage(tag string, automatic bool) string {
	namespace, name, found := strings.Cut(tag, "/")
	if !found {
		namespace, name = "", tag
	}
	return fmt.Sprintf(`triggers: [{type: ConfigChange}, {type: ImageChange, imageChangeParams:
  {automatic: %t, containerNames: [web], from: {kind: ImageStreamTag, namespace: %q, name: %q}}}]`, automatic, namespace, name)
}

// hook returns one whose pod acts as play says.
func hook(policy, play string) string {
	return fmt.Sprintf("{failurePolicy: %s, execNewPod: {command: [migrate], env: [{name: SANDBOX_PLAY, value: %s}]}}", policy, play)
}

// apply is kubectl's client-side apply, which replaces whole lists in a custom resource.
func (p project) apply(manifest string) {
	p.Helper()
	path, err := testbed.Program(p.Context(), "kubectl")
	testbed.Must(p, err)
	cmd := bed.Command(p.Context(), path, "apply", "-n", p.ns, "-f", "-")
	cmd.Stdin = strings.NewReader(manifest)
	if result, err := testbed.Capture(cmd); err != nil || result.Code != 0 {
		p.Fatalf("kubectl apply: %v %s", err, result)
	}
}

// create is cheaper than apply, where the way of applying does not matter.
func (p project) create(manifest string) {
	p.Helper()
	bed.Apply(p, p.ns, manifest)
}

func (p project) flotilla(code int, args string) string {
	p.Helper()
	result := bed.Flotilla(p, append(strings.Fields(args), "-n", p.ns)...)
	return result.Expect(p, code) + result.Stderr
}

// tag points a tag at a name without any registry.
func (p project) tag(tag, image string) {
	p.Helper()
	p.flotilla(0, "image tag --source=docker --reference "+image+" "+tag)
}

func (p project) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: p.ns, Name: name}
}

func (p project) get(name string, obj client.Object) error {
	return bed.Client.Get(p.Context(), p.key(name), obj)
}

func (p project) dc(name string) *dcv1.DeploymentConfig {
	p.Helper()
	dc := &dcv1.DeploymentConfig{}
	testbed.Must(p, p.get(name, dc))
	return dc
}

func (p project) patch(obj client.Object, name, change string) {
	p.Helper()
	obj.SetNamespace(p.ns)
	obj.SetName(name)
	bed.Patch(p, obj, change)
}

func (p project) edit(name, spec string) {
	p.Helper()
	p.patch(&dcv1.DeploymentConfig{}, name, "spec: "+spec)
}

func (p project) setImage(name, image string) {
	p.Helper()
	p.edit(name, fmt.Sprintf("{template: {spec: {containers: [{name: web, image: %q}]}}}", image))
}

// expect waits until the config has been seen and its versions read like "1 web:1 Complete 2": number, image, phase, pods.
func (p project) expect(name string, want ...string) {
	p.Helper()
	testbed.Eventually(p, fmt.Sprintf("%s to have %q", name, want), func() error {
		dc := p.dc(name)
		var list corev1.ReplicationControllerList
		testbed.Must(p, bed.Client.List(p.Context(), &list, client.InNamespace(p.ns), client.MatchingLabels{deployconfig.LabelConfig: name}))
		var got []string
		var pods, latest int64
		for _, rc := range list.Items {
			got = append(got, fmt.Sprintf("%d %s %s %d", deployconfig.Version(&rc), rc.Spec.Template.Spec.Containers[0].Image, deployconfig.Phase(&rc), rc.Status.Replicas))
			pods, latest = pods+int64(rc.Status.Replicas), deployconfig.Version(&rc)
			if *rc.Spec.Replicas != rc.Status.Replicas {
				return fmt.Errorf("%s is being scaled", rc.Name)
			}
		}
		if !slices.Equal(got, want) || dc.Status.ObservedGeneration != dc.Generation || int64(dc.Status.Replicas) != pods || dc.Status.LatestVersion != latest {
			return fmt.Errorf("%q; generation %d, status %+v", got, dc.Generation, dc.Status)
		}
		return nil
	})
}

// condition waits until a condition's status, reason and message, joined by spaces, contain the text.
func (p project) condition(name string, kind openshift.DeploymentConditionType, text string) {
	p.Helper()
	testbed.Eventually(p, fmt.Sprintf("%s of %s to say %q", kind, name, text), func() error {
		status := p.dc(name).Status
		if c := status.Condition(kind); c == nil || !strings.Contains(fmt.Sprint(c.Status, " ", c.Reason, " ", c.Message), text) {
			return fmt.Errorf("%+v", status.Conditions)
		}
		return nil
	})
}

func (p project) pod(name string) *corev1.Pod {
	p.Helper()
	pod := &corev1.Pod{}
	testbed.Eventually(p, "pod "+name, func() error { return p.get(name, pod) })
	return pod
}

func (p project) play(pod, play string) {
	p.Helper()
	p.pod(pod)
	p.patch(&corev1.Pod{}, pod, fmt.Sprintf("metadata: {annotations: {%s: %s}}", testbed.PlayAnnotation, play))
}

// created returns the names of the objects that the fleet has created in the namespace, in order.
func (p project) created(resource string) (names []string) {
	p.Helper()
	requests, err := bed.Audit(func(r testbed.Request) bool {
		return r.Namespace == p.ns && r.Resource == resource && r.Verb == "create" && r.Wrote() && byFleet(r)
	})
	testbed.Must(p, err)
	for _, request := range requests {
		names = append(names, request.Name)
	}
	return names
}

func byFleet(r testbed.Request) bool { return bed.Fleet.Replica(r.User) != nil }

func (p project) equal(what string, got, want any) {
	p.Helper()
	testbed.Equal(p, what, got, want)
}

func (p project) contains(text string, parts ...string) {
	p.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			p.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
