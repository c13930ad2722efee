package rolloutnode

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/node"
	"github.com/flotilla-dev/flotilla/test/testbed/routercrds"
)

const behindTraefik = `
{apiVersion: v1, kind: Service, metadata: {name: stable}, spec: {selector: {app: web}, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: canary}, spec: {selector: {app: web}, ports: [{port: 80}]}}
---
apiVersion: traefik.io/v1alpha1
kind: TraefikService
metadata: {name: web}
spec: {weighted: {services: [{name: stable, port: 80}, {name: canary, port: 80}]}}
---
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata: {name: web}
spec: {routes: [{kind: Rule, match: 'PathPrefix("/")', services: [{name: web, kind: TraefikService}]}]}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "shop:1", readinessProbe: {httpGet: {port: 80}, periodSeconds: 1, timeoutSeconds: 10}}]}
  strategy:
    canary:
      stableService: stable
      canaryService: canary
      trafficRouting: {traefik: {weightedTraefikServiceName: web}}
      steps: [{setWeight: 10}, {pause: {}}, {setWeight: 60}, {pause: {}}]`

// ask returns the version that has answered, or what went wrong.
func ask(ctx context.Context, url string) string {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err.Error()
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		return fmt.Sprint(reply.Status, " ", err)
	}
	return string(body)
}

func startTraefik(t *testing.T, namespace string) (url string) {
	address, err := bed.FreeAddress()
	testbed.Must(t, err)
	traefik, err := bed.Run("traefik", bed.Command(t.Context(), "traefik", "--entrypoints.web.address="+address,
		"--providers.kubernetescrd.namespaces="+namespace, "--providers.providersThrottleDuration=100ms",
		"--global.checkNewVersion=false", "--global.sendAnonymousUsage=false"))
	testbed.Must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(traefik.Log())
		}
	})
	return "http://" + address
}

func TestTraefikSendsRequestsWhereTheStepsSay(t *testing.T) {
	routercrds.Need(t)
	if _, err := bed.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: "traefik.io", Kind: "IngressRoute"}); meta.IsNoMatchError(err) {
		t.Skip("a real Traefik needs all of its CRDs, and FLOTILLA_ROUTER_CRDS lacks that of IngressRoute")
	}
	ns := bed.Namespace(t)
	for _, version := range []string{"1", "2", "3"} {
		bed.Load(t, node.WebServer(t, version), "shop:"+version)
	}
	bed.NewFleet(t, testbed.FleetOptions{Replicas: 3, Args: []string{"--controllers", "rollout", "--watch-namespaces", ns}})
	bed.Apply(t, ns, behindTraefik)
	url := startTraefik(t, ns)

	// Traefik takes turns by weight, so any 100 requests in a row show the split exactly.
	expect := func(want map[string]int) {
		t.Helper()
		testbed.Eventually(t, fmt.Sprint("the split ", want), func() error {
			got := map[string]int{}
			for range 100 {
				got[ask(t.Context(), url)]++
			}
			if !maps.Equal(got, want) {
				return fmt.Errorf("got %v", got)
			}
			return nil
		})
	}
	// steer sends requests for as long as a command takes effect, and wants every one answered.
	answers := map[string]int{}
	steer := func(want map[string]int, command ...string) {
		t.Helper()
		done := make(chan struct{})
		var load sync.WaitGroup
		load.Go(func() {
			for tick := time.Tick(10 * time.Millisecond); ; {
				select {
				case <-done:
					return
				case <-tick:
					answers[ask(t.Context(), url)]++
				}
			}
		})
		stop := sync.OnceFunc(func() { close(done); load.Wait() })
		defer stop()
		bed.Flotilla(t, append([]string{"rollout", "-n", ns}, command...)...).OK(t)
		bed.Flotilla(t, "rollout", "status", "web", "--until-paused", "-n", ns) // an abort ends in Degraded
		stop()
		expect(want)
	}

	bed.Flotilla(t, "rollout", "status", "web", "-n", ns).OK(t)
	expect(map[string]int{"1": 100})
	steer(map[string]int{"1": 90, "2": 10}, "set-image", "web", "web=shop:2")
	steer(map[string]int{"1": 40, "2": 60}, "promote", "web")
	steer(map[string]int{"2": 100}, "promote", "web")
	steer(map[string]int{"2": 90, "3": 10}, "set-image", "web", "web=shop:3")
	steer(map[string]int{"2": 100}, "abort", "web")
	t.Log("answers while the split was changing:", answers)
	for answer, n := range answers {
		if len(answer) != 1 {
			t.Errorf("%d requests got %s", n, answer)
		}
	}
}
