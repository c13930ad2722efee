package bench

import (
	"context"
	"flag"
	"fmt"
	"testing"
	"time"

	openshift "github.com/openshift/api/apps/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

var taggedConfigs = flag.Int("configs", 1000, "DeploymentConfigs of BenchmarkTagMove")

const taggedConfig = `{apiVersion: apps.openshift.io/v1, kind: DeploymentConfig, metadata: {name: web%d}, spec: {replicas: 1,
  template: {metadata: {labels: {app: web%[1]d}}, spec: {containers: [{name: web, image: " "}]}},
  triggers: [{type: ImageChange, imageChangeParams: {automatic: true, containerNames: [web], from: {name: "base:live"}}}]}}`

// BenchmarkTagMove moves the tag that all DeploymentConfigs follow, on four replicas. A rollout has
// started once its ReplicationController has left the phase New, in the write that asks for its first pod.
func BenchmarkTagMove(b *testing.B) {
	bed := testbed.New(b, testbed.Options{Level: testbed.StandIn, Replicas: 4, Schemes: []func(*runtime.Scheme) error{dcv1.AddToScheme}})
	var group errgroup.Group
	group.SetLimit(8)
	for i := range *taggedConfigs {
		group.Go(func() error { return bed.ApplyYAML(b.Context(), "default", fmt.Sprintf(taggedConfig, i)) })
	}
	testbed.Must(b, group.Wait())
	moveTag(b, bed, 1)
	var started, complete time.Duration
	version := int64(1)
	for b.Loop() {
		version++
		lastStart, lastEnd := moveTag(b, bed, version)
		started, complete = max(started, lastStart), max(complete, lastEnd)
	}
	b.ReportMetric(started.Seconds(), "s-all-started")
	b.ReportMetric(complete.Seconds(), "s-all-complete")
	if started > 30*time.Second {
		b.Errorf("the last rollout started after %s, over the limit of 30s", started)
	}
}

// moveTag returns when the last rollout started and ended. It fails unless each config got exactly one.
func moveTag(b *testing.B, bed *testbed.Bed, version int64) (started, complete time.Duration) {
	ctx, cancel := context.WithTimeout(b.Context(), 5*time.Minute)
	defer cancel()
	var versions metav1.PartialObjectMetadataList
	versions.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ReplicationControllerList"))
	changes := followChanges(ctx, b, bed, &versions)

	start := time.Now()
	bed.Apply(b, "default", fmt.Sprintf(`{apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {name: base},
  spec: {tags: [{name: live, reference: true, from: {kind: DockerImage, name: "base:%d"}}]}}`, version))
	running, ended := map[string]bool{}, map[string]bool{}
	for len(ended) < *taggedConfigs {
		event, ok := <-changes
		if !ok || event.Type == watch.Error {
			b.Fatalf("the watch ended with %d started and %d complete: %v", len(running), len(ended), event.Object)
		}
		rc := &corev1.ReplicationController{ObjectMeta: event.Object.(*metav1.PartialObjectMetadata).ObjectMeta}
		if deployconfig.Version(rc) > version {
			b.Fatalf("%s is one version too many", rc.Name)
		}
		if deployconfig.Version(rc) == version && deployconfig.Phase(rc) != openshift.DeploymentStatusNew && !running[rc.Name] {
			running[rc.Name], started = true, time.Since(start)
		}
		if deployconfig.Version(rc) == version && deployconfig.Phase(rc) == openshift.DeploymentStatusComplete {
			ended[rc.Name], complete = true, time.Since(start)
		}
	}
	testbed.Within(b, 5*time.Minute, "every config to settle", func() error { return settledAt(b, bed, version) })
	return started, complete
}

func settledAt(b *testing.B, bed *testbed.Bed, version int64) error {
	var configs dcv1.DeploymentConfigList
	testbed.Must(b, bed.Client.List(b.Context(), &configs))
	for _, dc := range configs.Items {
		if s := dc.Status; s.LatestVersion != version || s.ObservedGeneration != dc.Generation || s.Replicas != 1 || s.UpdatedReplicas != 1 {
			return fmt.Errorf("%s has %+v", dc.Name, s)
		}
	}
	return nil
}
