package source_test

import (
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/internal/testbed/bounded"
)

func TestInputPastALimitIsRefusedWithinBounds(t *testing.T) {
	for want, content := range map[string]files{
		"nested more than 256 deep": {"app/" + strings.Repeat("d/", 300) + "a.yaml": configMap("a")},
		"larger than 512 KiB":       {"app/a.yaml": configMap("a"), "app/.argocd-source.yaml": "# " + strings.Repeat("x", 512<<10)},
		"larger than 10 MiB":        {"app/a.yaml": "# " + strings.Repeat("x", 10<<20)},
		"more than 8 MiB":           {"app/a.yaml": configMap("a") + "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 2000) + "]"},
	} {
		t.Run(want, func(t *testing.T) {
			f := setUp(t, content)
			bounded.Run(t, func() { f.expectError(f.request("path: app, directory: {recurse: true}"), want) })
		})
	}
}
