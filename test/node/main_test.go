// Package node tests the chart and the image on real containers. `make test-node` runs it.
package node

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	rollouts "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/node"
)

var bed node.Bed

func TestMain(m *testing.M) {
	bed.Main(m, testbed.Options{Schemes: []func(*runtime.Scheme) error{
		rollouts.AddToScheme,
		enov1.AddToScheme,
	}})
}
