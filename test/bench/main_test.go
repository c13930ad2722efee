package bench

import (
	"flag"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/apptest"
	"github.com/flotilla-dev/flotilla/test/testbed/argocd"
	"github.com/flotilla-dev/flotilla/test/testbed/argorollouts"
)

var (
	outFolder     = flag.String("out", "", "folder in which figures are kept for the report")
	profileFolder = flag.String("profiles", "", "folder for profiles of the API server and a fleet's first replica; taking them costs memory")
	loadPatience  = flag.Duration("patience", 30*time.Minute, "longest wait for a load to finish")
)

func TestMain(m *testing.M) {
	flag.Parse()
	if flag.Lookup("test.bench").Value.String() != "" && argorollouts.Binary()+argocd.Binary() != "" {
		testbed.Isolate()
	}
	m.Run()
}

// newCluster gives each run a control plane of its own, so that none inherits another's objects.
func newCluster(b *testing.B) *testbed.Bed {
	return testbed.New(b, apptest.With(testbed.Options{
		Level: testbed.StandIn, Audit: true, Schemes: []func(*runtime.Scheme) error{v1alpha1.AddToScheme},
	}))
}

// numbersIn reads a flag such as "1,2,4".
func numbersIn(b *testing.B, list string) (numbers []int) {
	for field := range strings.SplitSeq(list, ",") {
		number, err := strconv.Atoi(field)
		testbed.Must(b, err)
		numbers = append(numbers, number)
	}
	return numbers
}

// atOnce calls do for 0 to count-1, as fast as the API server takes it.
func atOnce(b *testing.B, count int, do func(i int) error) {
	var group errgroup.Group
	group.SetLimit(16)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	testbed.Must(b, group.Wait())
}
