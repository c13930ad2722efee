// Package rolloutnode tests Rollouts whose pods are real, on the local node. `make test-node` runs it.
package rolloutnode

import (
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/api/crds"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/node"
	"github.com/flotilla-dev/flotilla/test/testbed/routercrds"
)

var bed node.Bed

func TestMain(m *testing.M) {
	if strings.HasPrefix(os.Getenv("FLOTILLA_NODE"), "kind:") {
		fmt.Println("Skipped: these tests need the local node.")
		return
	}
	routers, err := routercrds.Manifests("traefik.io")
	if err != nil {
		log.Fatal(err)
	}
	rollouts, err := crds.Family("rollouts")
	if err != nil {
		log.Fatal(err)
	}
	bed.Main(m, testbed.Options{Manifests: append(routers, string(rollouts))})
}
