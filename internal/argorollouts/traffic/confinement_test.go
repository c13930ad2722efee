package traffic

import (
	"fmt"
	"strings"
	"testing"
)

func TestARouteOfAnotherNamespaceMustBeShared(t *testing.T) {
	for _, routing := range []string{
		`{plugins: {argoproj-labs/gatewayAPI: {httpRoute: web, namespace: shop}}}`,
		`{plugins: {argoproj-labs/gatewayAPI: {httpRouteSelector: {matchLabels: {team: nobody}}, namespace: shop}}}`,
		`{istio: {virtualService: {name: web.shop}}}`,
	} {
		for shared, refused := range map[string]bool{"": true, "other": true, "other shop": false, "*": false} {
			w, ro := newWorld(t, httpRoute), rollout(t, "a", routing)
			ro.Namespace, w.Shared = "tenant", strings.Fields(shared)
			problems, err := w.Check(t.Context(), ro)
			must(t, err)
			written, _ := w.Apply(t.Context(), ro, Split{Weight: 50})
			if strings.Contains(fmt.Sprint(problems), "--shared-route-namespaces") != refused || refused && len(written) > 0 {
				t.Errorf("%s, sharing %q: %v, and wrote %v", routing, shared, problems, written)
			}
		}
	}
}
