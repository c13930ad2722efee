package node

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

const (
	chart = "../../charts/flotilla"
	// fleet names the release, its namespace and its StatefulSet.
	fleet   = "flotilla"
	archive = "../../dist/flotilla-linux-" + runtime.GOARCH + ".tar"
	// importInterval lets a test see a scheduled import.
	importInterval = "deploymentConfigs.enabled=true,deploymentConfigs.importInterval=2s"
)

// release is what the tests have installed.
var release struct {
	sync.Mutex
	imageLoaded bool
	// values is nil unless the release is as install left it.
	values []string
	// uninstalls are the times in which Helm had taken the rights from replicas that were still leaving.
	uninstalls []wait
}

// install makes sure that the chart is installed with three replicas and these values,
// such as "compositions.enabled=true". Only a test that is not parallel may give any.
// The test fails if RBAC denies the fleet a request.
func install(t testing.TB, values ...string) {
	t.Helper()
	release.Lock()
	defer release.Unlock()
	watchFleet(t, fleet)
	values = append([]string{"replicas=3", importInterval}, values...)
	if slices.Equal(values, release.values) {
		return
	}
	loadImage(t)
	bed.Apply(t, "", `{apiVersion: v1, kind: Namespace, metadata: {name: flotilla, labels: {pod-security.kubernetes.io/enforce: restricted}}}`)
	bed.Helm(t, "upgrade", "--install", fleet, chart, "-n", fleet, "--set", strings.Join(values, ",")).OK(t)
	awaitFleet(t, 3)
	release.values = values
}

// uninstall leaves the next test to install afresh.
func uninstall(t testing.TB) {
	t.Helper()
	release.values = nil
	start := time.Now()
	defer func() { release.uninstalls = append(release.uninstalls, wait{start, time.Now()}) }()
	bed.Helm(t, "uninstall", fleet, "-n", fleet, "--ignore-not-found").OK(t)
	bed.Kubectl(t, "wait", "--for=delete", "pods", "--all", "-n", fleet, "--timeout=1m").OK(t)
}

// loadImage builds the image as a user would.
func loadImage(t testing.TB) {
	t.Helper()
	if release.imageLoaded {
		return
	}
	result, err := testbed.Capture(exec.CommandContext(t.Context(), "make", "-C", "../..", "image", "PLATFORMS=linux/"+runtime.GOARCH))
	testbed.Must(t, err)
	result.OK(t)
	data, err := os.ReadFile(archive)
	testbed.Must(t, err)
	testbed.Must(t, bed.Import(t.Context(), data))
	release.imageLoaded = true
}

// watchFleet looks for denied requests when the test ends, and shows the fleet's logs if it failed.
func watchFleet(t testing.TB, namespace string) {
	start := time.Now()
	t.Cleanup(func() {
		if bed.Local() {
			denied, err := bed.Audit(func(r testbed.Request) bool {
				leaving := slices.ContainsFunc(release.uninstalls, func(w wait) bool { return r.Received.After(w.from) && r.Received.Before(w.to) })
				return r.Code == 403 && !leaving && r.Received.After(start) && strings.HasPrefix(r.User, "system:serviceaccount:"+namespace)
			})
			if err != nil || len(denied) > 0 {
				t.Errorf("%d requests were denied (%v), first: %+v", len(denied), err, denied[:min(len(denied), 5)])
			}
		}
		if t.Failed() {
			t.Log(bed.Kubectl(t, "get", "pods", "--all-namespaces"))
			t.Log(bed.Kubectl(t, "logs", "-n", namespace, "-l", "app.kubernetes.io/name=flotilla", "--prefix", "--tail=25"))
		}
	})
}

// awaitFleet waits until the StatefulSet has settled at a size, and its replicas share all slots.
func awaitFleet(t testing.TB, replicas int) {
	t.Helper()
	testbed.Within(t, 3*time.Minute, fmt.Sprint("a fleet of ", replicas), func() error {
		var set appsv1.StatefulSet
		if err := bed.Client.Get(t.Context(), client.ObjectKey{Namespace: fleet, Name: fleet}, &set); err != nil {
			return err
		}
		s, n := set.Status, int32(replicas)
		if s.ObservedGeneration != set.Generation || s.Replicas != n || s.ReadyReplicas != n || s.UpdatedReplicas != n {
			return fmt.Errorf("the StatefulSet has %+v", s)
		}
		status := fleetStatus(t)
		var held []int
		for _, member := range status.Members {
			held = append(held, len(member.Slots))
		}
		if len(held) != replicas || replicas > 0 && (status.Unowned+status.Moving > 0 || slices.Contains(held, 0)) {
			return fmt.Errorf("the members hold %v slots, and %d are moving", held, status.Moving)
		}
		return nil
	})
}

func fleetStatus(t testing.TB) shard.Status {
	t.Helper()
	api, err := coordination.NewForConfig(bed.Config)
	testbed.Must(t, err)
	status, err := shard.ReadStatus(t.Context(), api.Leases(fleet), fleet)
	testbed.Must(t, err)
	return status
}
