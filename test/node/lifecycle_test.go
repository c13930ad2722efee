package node

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/tarball"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

// leaseWait is the least that slots wait if a Lease has to run out: its 10 s, less
// one renewal period and the kubelet's second. The benchmarks hold the tighter limits.
const leaseWait = 7 * time.Second

// TestLifecycle takes a fleet from install to uninstall, each step in the middle of a release.
func TestLifecycle(t *testing.T) {
	install(t)
	t.Cleanup(func() { uninstall(t) })
	if status := bed.Kubectl(t, "-n", fleet, "exec", "flotilla-0", "--", "flotilla", "status", "-n", fleet).OK(t); !strings.Contains(status, "flotilla-2") {
		t.Errorf("the command from the chart's notes printed\n%s", status)
	}
	settled, busy := &workloads{namespace: bed.Namespace(t), count: 3}, &workloads{namespace: bed.Namespace(t), count: 6, held: true}
	settled.release(t)
	busy.release(t)
	settled.awaitReleased(t)
	busy.awaitReleased(t)
	bystanders := containers(t, settled.namespace)
	probes := newProbes(t)

	step := func(name string, act func(t *testing.T)) {
		passed := t.Run(name, func(t *testing.T) {
			busy.release(t)
			act(t)
			busy.promote(t)
			busy.awaitReleased(t)
			expectContainers(t, settled.namespace, bystanders)
		})
		if !passed {
			t.FailNow()
		}
	}
	step("scale to 5 with kubectl and to 2 with helm", func(t *testing.T) {
		replicas := containers(t, fleet)
		scale(t, 5)
		expectContainers(t, fleet, replicas)
		// Helm applies on the server, where kubectl has just taken the field over.
		bed.Helm(t, "upgrade", fleet, chart, "-n", fleet, "--reuse-values", "--set", "replicas=2", "--force-conflicts").OK(t)
		awaitFleet(t, 2)
		delete(replicas, "flotilla-2")
		expectContainers(t, fleet, replicas)
	})
	step("scale to 0 and to 3", func(t *testing.T) {
		scale(t, 0)
		scale(t, 3)
	})
	step("upgrade", func(t *testing.T) {
		delay := upgrade(t, probes, "9.0.0")
		if t.Logf("longest delay: %s", delay); delay >= leaseWait {
			t.Error("slots waited for a Lease to run out")
		}
	})
	step("kill the leader's container", func(t *testing.T) {
		delay := killLeader(t, probes)
		if t.Logf("longest delay after the kubelet's report: %s", delay); delay >= leaseWait {
			t.Error("slots waited for a Lease to run out")
		}
	})
	step("uninstall and install again", func(t *testing.T) {
		uninstall(t)
		testbed.Must(t, settled.serving(t))
		expectContainers(t, settled.namespace, bystanders)
		install(t)
	})
}

func BenchmarkRollingUpgrade(b *testing.B) {
	version := 0
	measure(b, 2*time.Second, func(p *probes) time.Duration {
		version++
		return upgrade(b, p, fmt.Sprint("9.0.", version))
	})
}

func BenchmarkKilledContainer(b *testing.B) {
	measure(b, 3*time.Second, func(p *probes) time.Duration { return killLeader(b, p) })
}

func measure(b *testing.B, limit time.Duration, act func(*probes) time.Duration) {
	install(b)
	b.Cleanup(func() { uninstall(b) })
	p := newProbes(b)
	var worst time.Duration
	for b.Loop() {
		worst = max(worst, act(p))
	}
	b.ReportMetric(worst.Seconds(), "s-longest-delay")
	if worst > limit {
		b.Errorf("a slot was delayed for %s, over the limit of %s", worst, limit)
	}
}

func scale(t testing.TB, replicas int) {
	t.Helper()
	bed.Kubectl(t, "scale", "-n", fleet, "statefulset/"+fleet, fmt.Sprint("--replicas=", replicas)).OK(t)
	awaitFleet(t, replicas)
}

// upgrade installs another version of the chart and of the image, and returns the longest delay.
func upgrade(t testing.TB, p *probes, version string) time.Duration {
	t.Helper()
	img, err := tarball.ImageFromPath(archive, nil)
	testbed.Must(t, err)
	bed.Load(t, img, "flotilla:"+version)
	dir := t.TempDir()
	bed.Helm(t, "package", chart, "--version", version, "--app-version", version, "--destination", dir).OK(t)
	waits := p.during(t, func() {
		bed.Helm(t, "upgrade", fleet, filepath.Join(dir, "flotilla-"+version+".tgz"), "-n", fleet, "--set", "replicas=3").OK(t)
		awaitFleet(t, 3)
	})
	for _, pod := range pods(t, fleet) {
		if image := pod.Spec.Containers[0].Image; image != "flotilla:"+version {
			t.Errorf("%s runs %s", pod.Name, image)
		}
	}
	return longest(waits, time.Time{})
}

// killLeader returns the longest delay from the kubelet's report of the exit.
func killLeader(t testing.TB, p *probes) time.Duration {
	t.Helper()
	leader := fleetStatus(t).Leader
	id := containers(t, fleet)[leader]
	events, err := bed.Client.Watch(t.Context(), &corev1.PodList{}, client.InNamespace(fleet), client.MatchingFields{"metadata.name": leader})
	testbed.Must(t, err)
	defer events.Stop()
	defer time.AfterFunc(time.Minute, events.Stop).Stop()
	var reported time.Time
	waits := p.during(t, func() {
		bed.KillContainer(t, fleet, leader)
		for ended := false; !ended; reported = time.Now() {
			pod, ok := (<-events.ResultChan()).Object.(*corev1.Pod)
			if !ok {
				t.Fatal("the kubelet reported no exit")
			}
			status := pod.Status.ContainerStatuses[0]
			ended = status.State.Running == nil || status.ContainerID != id
		}
		awaitFleet(t, 3)
	})
	return longest(waits, reported)
}
