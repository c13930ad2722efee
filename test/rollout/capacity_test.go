package rollout

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/routercrds"
)

// newSlowApp returns an app whose pods get ready only when the test says so.
func newSlowApp(t *testing.T) *app {
	a := newApp(t)
	a.podTemplate = strings.Replace(podTemplate, "metadata: {", "metadata: {annotations: {"+testbed.PlayAnnotation+": unready}, ", 1)
	return a
}

// ready waits until exactly n pods of a revision are available.
func (a *app) ready(tag string, n int) {
	a.t.Helper()
	a.expect("available pods of v"+tag, fmt.Sprint(n), func() string {
		spare := n
		for _, pod := range a.pods() {
			if pod.Spec.Containers[0].Image == "web:"+tag && pod.Annotations[testbed.PlayAnnotation] == "ready" {
				spare--
			}
		}
		for _, pod := range a.pods() {
			switch ready := pod.Annotations[testbed.PlayAnnotation] == "ready"; {
			case pod.Spec.Containers[0].Image != "web:"+tag:
			case spare > 0 && !ready:
				spare--
				bed.Patch(a.t, &pod, `{metadata: {annotations: {`+testbed.PlayAnnotation+`: ready}}}`)
			case spare < 0 && ready:
				spare++
				bed.Patch(a.t, &pod, `{metadata: {annotations: {`+testbed.PlayAnnotation+`: unready}}}`)
			}
		}
		return fmt.Sprint(a.sets()[tag].Status.AvailableReplicas)
	})
}

// atThreeQuarters has one pod of v1 and three of v2, behind NGINX.
func atThreeQuarters(t *testing.T) *app {
	a := newSlowApp(t)
	bed.Apply(t, a.ns, strings.Replace(ingress, "PARTS", a.fill(path), 1))
	a.apply(`replicas: 4, strategy: {canary: {stableService: web-stable, canaryService: web-canary, dynamicStableScale: true,
		trafficRouting: {nginx: {stableIngress: route}}, steps: [{setWeight: 75}, {pause: {}}]}}`, "web-stable", "web-canary")
	a.ready("1", 4)
	a.await("Healthy")
	a.setImage("2")
	a.ready("2", 3)
	a.await("Paused")
	a.expectTraffic("v1=1 v2=3", "75", "2")
	a.ready("1", 1)
	return a
}

func (a *app) expectTraffic(sizes, weight, canary string) {
	a.t.Helper()
	a.expectSizes(sizes)
	a.expectJSON("networking.k8s.io/v1 Ingress web-route-canary", nginxWeight, weight)
	a.expectSelects("web-canary", canary)
}

func TestTrafficWaitsForAShrunkenStable(t *testing.T) {
	t.Parallel()
	for next, sizes := range map[string][2]string{"1": {"v1=4 v2=3", "v1=4 v2=0"}, "3": {"v1=4 v2=3 v3=3", "v1=4 v2=0 v3=3"}} {
		t.Run("v"+next, func(t *testing.T) {
			a := atThreeQuarters(t)
			a.setImage(next)
			a.expectTraffic(sizes[0], "75", "2")
			a.ready("1", 3)
			a.expectTraffic(sizes[0], "25", "2")
			a.ready("1", 4)
			if next == "3" {
				a.expectJSON("networking.k8s.io/v1 Ingress web-route-canary", nginxWeight, "0")
				a.ready("3", 1)
			}
			a.expectTraffic(sizes[1], "0", next)
		})
	}
}

func TestAnAbortedCanaryStaysDown(t *testing.T) {
	a := atThreeQuarters(t)
	a.command("abort: true")
	a.expectTraffic("v1=4 v2=3", "75", "2")
	a.ready("1", 4)
	a.expectTraffic("v1=4 v2=0", "0", "1")
	settled := func() string {
		return fmt.Sprint(a.sets()["2"].Generation, " ", a.query("v1 Service web-canary", ".metadata.resourceVersion"))
	}
	before := settled()

	a.ready("1", 2)
	a.patch("replicas: 6")
	a.ready("1", 6)
	a.expect("available pods", "6", func() string { return fmt.Sprint(a.get().Status.AvailableReplicas) })
	a.expectTraffic("v1=6 v2=0", "0", "1")
	if after := settled(); after != before {
		t.Errorf("the canary's generation and its Service's version went from %s to %s", before, after)
	}
}

func TestASubsetKeepsItsPodsWhileItHasTraffic(t *testing.T) {
	routercrds.Need(t)
	a := newSlowApp(t)
	bed.Apply(t, a.ns, `
{apiVersion: networking.istio.io/v1beta1, kind: VirtualService, metadata: {name: route}, spec: {hosts: [web], http: [{route: [
  {destination: {host: web, subset: stable}, weight: 100}, {destination: {host: web, subset: canary}, weight: 0}]}]}}
---
{apiVersion: networking.istio.io/v1beta1, kind: DestinationRule, metadata: {name: route}, spec: {host: web, subsets: [
  {name: stable, labels: {app: web}}, {name: canary, labels: {app: web}}]}}`)
	a.apply(`replicas: 4, strategy: {canary: {steps: [{setWeight: 30}, {pause: {}}], trafficRouting: {istio: {
		virtualService: {name: route}, destinationRule: {name: route, stableSubsetName: stable, canarySubsetName: canary}}}}}`)
	const rule = "networking.istio.io/v1beta1 DestinationRule route"
	expect := func(sizes, weights, canary string) {
		t.Helper()
		a.expectSizes(sizes)
		a.expectJSON("networking.istio.io/v1beta1 VirtualService route", `[.spec.http[0].route[].weight]`, weights)
		a.expectJSON(rule, `.spec.subsets[1].labels["`+v1alpha1.LabelPodTemplateHash+`"]`, a.sets()[canary].Labels[v1alpha1.LabelPodTemplateHash])
	}
	a.ready("1", 4)
	a.await("Healthy")
	a.setImage("2")
	a.ready("2", 2)
	expect("v1=4 v2=2", "[70,30]", "2")

	a.ready("1", 3)
	a.expect("available pods", "5", func() string { return fmt.Sprint(a.get().Status.AvailableReplicas) })
	a.setImage("3")
	expect("v1=4 v2=2 v3=2", "[75,25]", "2")
	a.ready("1", 4)
	a.ready("3", 2)
	expect("v1=4 v2=0 v3=2", "[70,30]", "3")

	testbed.Must(t, bed.Client.Delete(t.Context(), a.get()))
	a.expectJSON(rule, `[.spec.subsets[].labels, .metadata.annotations]`, `[{app:web},{app:web},null]`)
}
