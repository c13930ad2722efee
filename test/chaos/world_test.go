// Package chaos injects faults into a fleet of real processes while users keep every controller busy.
package chaos

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	appv1 "github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	rolloutv1 "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/chaos/internal/checker"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

var leaseDuration = flag.Duration("lease", 3*time.Second, "the replicas' Lease duration under chaos")

const (
	fleetName          = "flotilla"
	namespace          = "chaos"
	argoNamespace      = "argocd"
	synthesisNamespace = "flotilla-synthesis"
)

// kinds are those that the fleet labels.
var kinds = []schema.GroupVersionKind{
	rolloutv1.GroupVersion.WithKind("Rollout"), rolloutv1.GroupVersion.WithKind("AnalysisRun"), rolloutv1.GroupVersion.WithKind("Experiment"),
	dcv1.GroupVersion.WithKind("DeploymentConfig"), isv1.GroupVersion.WithKind("ImageStream"), appv1.GroupVersion.WithKind("Application"),
	enov1.GroupVersion.WithKind("Composition"), enov1.GroupVersion.WithKind("ResourceSlice"),
	{Group: "apps", Version: "v1", Kind: "ReplicaSet"}, {Group: "batch", Version: "v1", Kind: "Job"},
	{Version: "v1", Kind: "ReplicationController"}, {Version: "v1", Kind: "Pod"},
}

// A world is a control plane and a fleet whose replicas each reach it through a proxy.
type world struct {
	*testing.T
	bed      *testbed.Bed
	fleet    *testbed.Fleet
	leases   coordinationv1.LeaseInterface
	proxies  map[string]*proxy
	auditLog string
	// rights is what the chart grants, and all that the replicas have.
	rights []*unstructured.Unstructured
	// up is held to restart the API server, and shared by users' commands, so that each of those has an answer.
	up sync.RWMutex
}

// A setup is what sets one world's fleet apart.
type setup struct {
	lease time.Duration
	// watched limits the fleet, and its rights, to some namespaces.
	watched []string
	// binary replaces the present build.
	binary string
}

func newWorld(t *testing.T, opts setup) *world {
	dir := t.TempDir()
	w := &world{T: t, proxies: map[string]*proxy{}, auditLog: filepath.Join(dir, "audit.log")}
	binary, err := testbed.Flotilla(t.Context())
	testbed.Must(t, errors.Join(err, os.WriteFile(filepath.Join(dir, "policy.yaml"), []byte(checker.Policy), 0o600)))
	w.bed = testbed.New(t, testbed.Options{
		Level: testbed.StandIn, Manifests: []string{surroundings},
		Schemes: []func(*runtime.Scheme) error{rolloutv1.AddToScheme, dcv1.AddToScheme, isv1.AddToScheme, appv1.AddToScheme, enov1.AddToScheme},
		APIServerArgs: []string{
			"--audit-policy-file", filepath.Join(dir, "policy.yaml"), "--audit-log-path", w.auditLog, "--audit-log-maxsize=10000",
			"--enable-garbage-collector=false", // None runs, so deletions must not wait for one.
		},
	})
	if os.Getenv("FLOTILLA_KEEP") != "" {
		t.Cleanup(func() { testbed.Must(t, os.Rename(w.auditLog, filepath.Join(w.bed.Dir, "audit.log"))) })
	}
	w.leases = coordinationv1.NewForConfigOrDie(w.bed.Config).Leases(fleetName)
	w.fleet = w.bed.NewFleet(t, testbed.FleetOptions{Namespace: fleetName, Binary: cmp.Or(opts.binary, binary), Args: []string{
		"--lease-duration", opts.lease.String(), "--renew-period", (opts.lease / 5).String(), "--executor-image=flotilla:test", "--profiling",
		"--watch-namespaces=" + strings.Join(opts.watched, ","),
	}})
	w.rights = w.renderRights(opts.watched)
	w.grantRights()
	for i := range 4 {
		w.proxies[replicaName(i)] = newProxy(t, w.bed, replicaName(i))
	}
	for i := range 3 {
		w.start(replicaName(i))
	}
	w.awaitAll()
	return w
}

func replicaName(ordinal int) string { return fmt.Sprint(fleetName, "-", ordinal) }

func (w *world) start(name string) {
	_, err := w.fleet.Start(name, "--kubeconfig", w.proxies[name].kubeconfig)
	testbed.Must(w, err)
}

// await returns the fleet's status once every slot has a holder and the condition holds.
func (w *world) await(what string, holds func(shard.Status) bool) (status shard.Status) {
	w.Helper()
	testbed.Within(w, 2*time.Minute, what, func() (err error) {
		testbed.Must(w, w.fleet.Crashed())
		status, err = shard.ReadStatus(w.Context(), w.leases, fleetName)
		if len(status.Quarantined) > 0 {
			w.Fatalf("innocent objects are quarantined: %v", status.Quarantined)
		}
		if err == nil && (status.Problem != "" || status.Leader == "" || status.Unowned+status.Moving > 0 || !holds(status)) {
			err = fmt.Errorf("leader %q, holders %v, %d slots unowned and %d moving; %s", status.Leader, names(holders(status)), status.Unowned, status.Moving, status.Problem)
		}
		return err
	})
	return status
}

// awaitAll waits until every running replica holds slots.
func (w *world) awaitAll() shard.Status {
	w.Helper()
	return w.await("all replicas to hold slots", func(status shard.Status) bool { return len(holders(status)) == len(w.fleet.Live()) })
}

func holders(status shard.Status) []shard.MemberStatus {
	return slices.DeleteFunc(slices.Clone(status.Members), func(m shard.MemberStatus) bool { return len(m.Slots) == 0 })
}

func names(members []shard.MemberStatus) (names []string) {
	for _, member := range members {
		names = append(names, member.Name)
	}
	return names
}

// patch sends a merge patch, written in YAML, to an object or to its status.
func (w *world) patch(ctx context.Context, object client.Object, format string, args ...any) error {
	data, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	if err != nil {
		return err
	}
	w.up.RLock()
	defer w.up.RUnlock()
	patch := client.RawPatch(types.MergePatchType, data)
	if strings.HasPrefix(format, "status:") {
		return w.bed.Client.Status().Patch(ctx, object, patch)
	}
	return w.bed.Client.Patch(ctx, object, patch)
}

func (w *world) setWeather(to weather, replicas ...string) {
	for _, name := range replicas {
		w.proxies[name].set(to)
	}
}

// restartControlPlane kills the API server, stops etcd, and starts both after a pause.
func (w *world) restartControlPlane(pause time.Duration) {
	w.up.Lock()
	defer w.up.Unlock()
	replicas := slices.Collect(maps.Keys(w.proxies))
	w.bed.StopAPIServer()
	testbed.Must(w, testbed.DropTornLine(w.auditLog))
	w.setWeather(down, replicas...)
	defer w.setWeather(fair, replicas...)
	time.Sleep(pause)
	testbed.Must(w, w.bed.StartAPIServer(w.Context()))

	witness, err := client.New(w.bed.ConfigFor(w.T, checker.Witness, testbed.Admins), client.Options{Mapper: w.bed.Client.RESTMapper()})
	testbed.Must(w, err)
	for _, kind := range append(slices.Clone(kinds), schema.GroupVersionKind{Group: "coordination.k8s.io", Version: "v1", Kind: "Lease"}) {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind)
		testbed.Eventually(w, "a list of "+kind.Kind, func() error { return witness.List(w.Context(), &list) })
	}
}
