package traffic_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
)

func TestARouteOfAnotherNamespaceMustBeShared(t *testing.T) {
	for _, routing := range []string{
		`{plugins: {argoproj-labs/gatewayAPI: {httpRoute: web, namespace: shop}}}`,
		`{plugins: {argoproj-labs/gatewayAPI: {httpRouteSelector: {matchLabels: {team: nobody}}, namespace: shop}}}`,
		`{istio: {virtualService: {name: web.shop}}}`,
	} {
		for shared, refused := range map[string]bool{"": true, "other": true, "other shop": false, "*": false} {
			w, ro := newWorld(t, httpRoute), rollout(t, "a", routing)
			ro.Namespace, w.SharedRouteNamespaces = "tenant", strings.Fields(shared)
			problems, err := w.check(ro)
			must(t, err)
			written, _ := w.tryApply(ro, traffic.Split{Weight: 50})
			if strings.Contains(fmt.Sprint(problems), "--shared-route-namespaces") != refused || refused && len(written) > 0 {
				t.Errorf("%s, sharing %q: %v, and wrote %v", routing, shared, problems, written)
			}
		}
	}
}
