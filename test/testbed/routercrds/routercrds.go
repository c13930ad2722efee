// Package routercrds reads the CRDs of Gateway API, Istio and Traefik from the YAML files in $FLOTILLA_ROUTER_CRDS.
// They belong to those projects, and so are not kept here.
package routercrds

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

const variable = "FLOTILLA_ROUTER_CRDS"

// Need skips a test that has no CRDs to run on.
func Need(t testing.TB) {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skip("set " + variable + " to a folder with the CRDs of Gateway API, Istio and Traefik")
	}
}

// Manifests returns, for testbed.Options, the CRDs of the kinds that Rollouts steer and all of the given groups.
func Manifests(groups ...string) (manifests []string, err error) {
	folder := os.Getenv(variable)
	if folder == "" {
		return nil, nil
	}
	steered := []string{
		"httproutes.gateway.networking.k8s.io", "grpcroutes.gateway.networking.k8s.io",
		"tcproutes.gateway.networking.k8s.io", "tlsroutes.gateway.networking.k8s.io",
		"virtualservices.networking.istio.io", "destinationrules.networking.istio.io", "traefikservices.traefik.io",
	}
	files, _ := filepath.Glob(filepath.Join(folder, "*.y*ml")) // a folder that is not there has none of the CRDs
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		objects, err := testbed.Decode(string(text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		for _, crd := range objects {
			name := crd.GetName()
			if slices.Contains(steered, name) || slices.ContainsFunc(groups, func(group string) bool { return strings.HasSuffix(name, "."+group) }) {
				data, err := crd.MarshalJSON()
				if err != nil {
					return nil, err
				}
				manifests = append(manifests, string(data))
				steered = slices.DeleteFunc(steered, func(other string) bool { return other == name })
			}
		}
	}
	if len(steered) > 0 {
		return nil, fmt.Errorf("%s: %s lacks %v", variable, folder, steered)
	}
	return manifests, nil
}
