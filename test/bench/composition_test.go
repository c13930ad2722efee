package bench

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/internal/eno/executor"
	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

var (
	compositionCount = flag.Int("compositions", 5000, "Compositions of BenchmarkSettledCompositions")
	compositionQuiet = flag.Duration("compositions-quiet", 30*time.Second, "how long it counts requests")
)

// BenchmarkSettledCompositions counts the requests of three replicas whose Compositions are all ready, each with one
// input and one resource. One in 50 has a reconcile interval of 10 s, and is synthesized by the fleet. To save minutes,
// the others are stored with their output before the fleet starts.
func BenchmarkSettledCompositions(b *testing.B) {
	bed := testbed.New(b, testbed.Options{
		Level: testbed.APIOnly, Audit: true, Schemes: []func(*runtime.Scheme) error{enov1.AddToScheme},
		Manifests: []string{"{apiVersion: v1, kind: ServiceAccount, metadata: {name: flotilla-synthesis, namespace: kube-public}}"},
	})
	bed.Apply(b, "", `{apiVersion: eno.azure.io/v1, kind: Synthesizer, metadata: {name: bench},
  spec: {image: none, refs: [{key: in, resource: {version: v1, kind: ConfigMap, namespace: default, name: input}}]}}`)
	createCompositions(b, bed)
	playSynthesisPods(b, bed)
	fleet := bed.NewFleet(b, testbed.FleetOptions{
		Replicas: 3, Args: []string{"--controllers=composition", "--executor-image=none", "--synthesis-namespace=kube-public"},
	})
	awaitReadyCompositions(b, fleet)
	settled := time.Now()
	time.Sleep(*compositionQuiet) // the period that is measured
	joined := time.Now()
	_, err := fleet.Add()
	testbed.Must(b, err)
	testbed.Must(b, fleet.WaitBalanced(b.Context()))
	awaitReadyCompositions(b, fleet)

	requests, err := bed.Audit(func(r testbed.Request) bool {
		return fleet.Replica(r.User) != nil && r.Resource != "leases" && r.Received.After(settled)
	})
	testbed.Must(b, err)
	var forIntervals, beyond, written float64
	for _, r := range requests {
		switch interval := strings.HasPrefix(r.Name, "drifting-") && r.Resource == "configmaps" && (r.Verb == "get" || strings.Contains(r.URI, "dryRun")); {
		case r.Received.After(joined):
			if r.Wrote() && !interval && r.Resource != "selfsubjectaccessreviews" {
				written++
			}
		case interval:
			forIntervals++
		default:
			if beyond++; beyond < 10 {
				b.Logf("beyond the intervals: %+v", r)
			}
		}
	}
	b.ReportMetric(forIntervals, "interval-requests")
	b.ReportMetric(beyond, "other-requests")
	b.ReportMetric(written, "written-by-a-join")
	if forIntervals == 0 || beyond+written > 0 {
		b.Errorf("%v requests for intervals, %v beyond them, and %v writes for a join", forIntervals, beyond, written)
	}
}

func createCompositions(b *testing.B, bed *testbed.Bed) {
	input := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "input"}}
	testbed.Must(b, bed.Client.Create(b.Context(), input))
	var creations errgroup.Group
	creations.SetLimit(8)
	for i := range *compositionCount {
		comp := &enov1.Composition{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("still-", i)}}
		comp.Spec.Synthesizer.Name = "bench"
		creations.Go(func() error {
			if i%50 != 0 {
				return storeSynthesized(b.Context(), bed, comp, input)
			}
			comp.Name, comp.Annotations = fmt.Sprint("drifting-", i), map[string]string{enov1.Prefix + "reconcile-interval": "10s"}
			return bed.Client.Create(b.Context(), comp)
		})
	}
	testbed.Must(b, creations.Wait())
}

// storeSynthesized leaves out the simplified status, so that a Composition counts as ready only once the fleet has judged it.
func storeSynthesized(ctx context.Context, bed *testbed.Bed, comp *enov1.Composition, input *corev1.ConfigMap) error {
	comp.Finalizers, comp.Labels = []string{enov1.FinalizerCleanup}, map[string]string{shard.SlotLabel: fmt.Sprint(shard.Slot(comp))}
	if err := bed.Client.Create(ctx, comp); err != nil {
		return err
	}
	named := metav1.ObjectMeta{Namespace: comp.Namespace, Name: comp.Name}
	slice := &enov1.ResourceSlice{ObjectMeta: named}
	slice.Finalizers = comp.Finalizers
	slice.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(comp, enov1.GroupVersion.WithKind("Composition"))}
	slice.Spec.Resources = []enov1.Manifest{{Manifest: configMapManifest(comp.Name)}}
	shard.Inherit(slice, comp)
	if err := errors.Join(bed.Client.Create(ctx, slice), bed.Client.Create(ctx, &corev1.ConfigMap{ObjectMeta: named})); err != nil {
		return err
	}
	now := new(metav1.Now())
	slice.Status.Resources = []enov1.ResourceState{{Reconciled: true, Ready: now}}
	comp.Status.CurrentSynthesis = &enov1.Synthesis{
		UUID: string(comp.UID), ObservedCompositionGeneration: 1, ObservedSynthesizerGeneration: 1,
		Initialized: now, Synthesized: now, Reconciled: now, Ready: now,
		ResourceSlices: []enov1.ResourceSliceRef{{Name: slice.Name}},
		InputRevisions: []enov1.InputRevision{{Key: "in", ResourceVersion: input.ResourceVersion}},
	}
	return errors.Join(bed.Client.Status().Update(ctx, slice), bed.Client.Status().Update(ctx, comp))
}

func configMapManifest(name string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"namespace":"default","name":%q}}`, name)
}

func awaitReadyCompositions(b *testing.B, fleet *testbed.Fleet) {
	testbed.Within(b, 10*time.Minute, "all to be ready", func() error {
		metrics, err := fleet.Metrics(b.Context())
		if ready := metrics.Sum("flotilla_compositions", "status", enov1.StatusReady); err != nil || int(ready) != *compositionCount {
			return fmt.Errorf("%v are (%w)", ready, err)
		}
		return nil
	})
}

// playSynthesisPods delivers, for each pod, an output of one ConfigMap named for its Composition.
func playSynthesisPods(b *testing.B, bed *testbed.Bed) {
	pods := followChanges(b.Context(), b, bed, &corev1.PodList{})
	var playing errgroup.Group
	b.Cleanup(func() { testbed.Must(b, playing.Wait()) })
	playing.Go(func() error {
		for event := range pods {
			pod, ok := event.Object.(*corev1.Pod)
			if !ok || event.Type != watch.Added {
				continue
			}
			output, err := executor.Pack(fmt.Appendf(nil, `{"items":[%s]}`, configMapManifest(pod.Labels[enov1.Prefix+"composition-name"])))
			if err != nil {
				return err
			}
			secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
			empty := secret.DeepCopy()
			secret.Data = map[string][]byte{executor.OutputKey: output}
			if err := bed.Client.Patch(b.Context(), secret, client.MergeFrom(empty)); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
		return nil
	})
}
