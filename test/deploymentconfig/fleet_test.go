package deploymentconfig_test

// The tests that count the fleet's work or take replicas away do not run in parallel.

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

func reconciles(t *testing.T) float64 {
	metrics, err := bed.Fleet.Metrics(t.Context())
	testbed.Must(t, err)
	return metrics.Sum("flotilla_reconciles_total", "controller", "deploymentconfig")
}

func TestTagMoveReachesEveryShardOnceAndWakesNoOther(t *testing.T) {
	p, images := project{t, bed.Namespace(t)}, project{t, bed.Namespace(t)}
	images.tag("base:live", "base:1")
	const configs = 24
	for i := range configs {
		p.create(strings.Replace(config(fmt.Sprint("web", i), " ", onImage(images.ns+"/base:live", true)), "replicas: 2", "replicas: 0", 1))
	}
	for i := range configs {
		p.expect(fmt.Sprint("web", i), "1 base:1 Complete 0")
	}
	images.tag("base:live", "base:2")
	for i := range configs {
		p.expect(fmt.Sprint("web", i), "1 base:1 Complete 0", "2 base:2 Complete 0")
	}
	cause := p.dc("web0").Status.Details.Causes[0]
	p.equal("cause", fmt.Sprint(cause.Type, " ", cause.ImageTrigger.From.Kind, " ", cause.ImageTrigger.From.Name), "ImageChange DockerImage base:2")
	creates, err := bed.Audit(func(r testbed.Request) bool {
		return r.Namespace == p.ns && r.Resource == "replicationcontrollers" && r.Verb == "create"
	})
	testbed.Must(t, err)
	writers := map[string]bool{}
	for _, request := range creates {
		writers[request.User] = true
	}
	if len(creates) != 2*configs || len(writers) < 2 {
		t.Errorf("%d attempts to create a version, by %v", len(creates), writers)
	}

	// Late events may still wake a few configs. The move of another tag would wake all.
	before := reconciles(t)
	for i := range 3 {
		images.tag("base:other", fmt.Sprint("other:", i))
	}
	testbed.Consistently(t, time.Second, "no wake for another tag", func() error {
		if woken := reconciles(t) - before; before < configs || woken >= configs {
			return fmt.Errorf("%v reconciles after %v", woken, before)
		}
		return nil
	})
}

func TestRolloutContinuesOnAnotherReplica(t *testing.T) {
	p := project{t, bed.Namespace(t)}
	p.create(config("web", "web:1", fmt.Sprintf("strategy: {rollingParams: {pre: %s, post: %[1]s}}", hook("Abort", "manual"))))
	for _, step := range []struct {
		pod string
		end func(*testbed.Replica)
	}{{"web-1-hook-pre", (*testbed.Replica).Terminate}, {"web-1-hook-post", (*testbed.Replica).Kill}} {
		var owner *testbed.Replica
		testbed.Eventually(t, "the hook's start", func() error {
			starts, err := bed.Audit(func(r testbed.Request) bool { return r.Namespace == p.ns && r.Name == step.pod && r.Verb == "create" })
			if len(starts) == 0 {
				return fmt.Errorf("not in the audit log (%w)", err)
			}
			owner = bed.Fleet.Replica(starts[0].User)
			return nil
		})
		step.end(owner)
		p.play(step.pod, "succeed")
	}
	p.expect("web", "1 web:1 Complete 2")
	p.equal("hooks", p.created("pods"), "[web-1-hook-pre web-1-hook-post]")
	for range 2 {
		_, err := bed.Fleet.Add()
		testbed.Must(t, err)
	}
	testbed.Must(t, bed.Fleet.WaitBalanced(t.Context()))
}

func TestFleetsKeepToTheirInstances(t *testing.T) {
	p := project{t, bed.Namespace(t)}
	p.create(`{apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {name: web, labels: {flotilla.dev/instance-id: team}},
  spec: {tags: [{name: live, reference: true, from: {kind: DockerImage, name: "web:1"}}]}}
` + config("common", "web:1", "") +
		strings.Replace(config("web", " ", onImage("web:live", true)), "{name: web}", "{name: web, labels: {flotilla.dev/instance-id: team}}", 1))
	p.expect("common", "1 web:1 Complete 2")
	p.history("web", "live")
	p.equal("generation seen by the other fleet", p.dc("web").Status.ObservedGeneration, 0)

	team := bed.NewFleet(t, testbed.FleetOptions{Replicas: 1, Args: []string{"--instance-id=team", "--controllers=deploymentconfig,imagestream"}})
	p.expect("web", "1 web:1 Complete 2")
	metrics, err := team.Metrics(t.Context())
	testbed.Must(t, err)
	p.equal("the team's configs", metrics.Sum("flotilla_deploymentconfigs"), 1)
	p.equal("the team's tags", metrics.Sum("flotilla_imagestream_tags", "status", "Current"), 1)
}

// OpenShift is known by a kind that only its own API server has.
func TestControllersStayOffOnOpenShift(t *testing.T) {
	p := project{t, bed.Namespace(t)}
	p.create(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: imagestreamtags.image.openshift.io}
spec:
  group: image.openshift.io
  scope: Namespaced
  names: {kind: ImageStreamTag, plural: imagestreamtags}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`)
	defer func() {
		p.equal("deleting the CRD", bed.Kubectl(t, "delete", "crd", "imagestreamtags.image.openshift.io").Code, 0)
	}()
	log := bed.NewFleet(t, testbed.FleetOptions{Replicas: 1, Args: []string{"--watch-namespaces", p.ns}}).Live()[0].Log()
	for _, controller := range []string{`"deploymentconfig"`, `"imagestream"`, `"imagestream-trigger-deployment"`} {
		var said string
		for line := range strings.Lines(log) {
			if strings.Contains(line, controller) {
				said += line
			}
		}
		if !strings.Contains(said, "this cluster is OpenShift") || strings.Contains(said, "controller started") {
			t.Errorf("about %s the log says: %s", controller, said)
		}
	}
}
