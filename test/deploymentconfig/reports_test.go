package deploymentconfig_test

// Each of these is a bug that users of OpenShift have reported.

import (
	"fmt"
	"testing"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

func TestApplyingAgainKeepsTheResolvedImage(t *testing.T) {
	p := newProject(t)
	p.tag("web:live", "web:1")
	manifest := config("web", " ", onImage("web:live", true))
	p.apply(manifest)
	p.expect("web", "1 web:1 Complete 2")
	before := p.dc("web").Generation
	p.apply(manifest)
	p.expect("web", "1 web:1 Complete 2")
	dc := p.dc("web")
	p.equal("image", dc.Spec.Template.Spec.Containers[0].Image, "web:1")
	p.equal("changes of the spec", dc.Generation-before, 2)
	p.equal("versions ever made", p.created("replicationcontrollers"), "[web-1]")
}

func TestMoreInitContainersThanContainers(t *testing.T) {
	p := newProject(t)
	p.tag("web:live", "web:1")
	p.create(`
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata: {name: inits}
spec:
  replicas: 1
  template:
    metadata: {labels: {app: inits}}
    spec: {initContainers: [{name: a, image: " "}, {name: b}], containers: [{name: c, image: ""}]}
  triggers: [{type: ImageChange, imageChangeParams: {automatic: true, containerNames: [a, b, c], from: {name: "web:live"}}}]
` + config("other", " ", onImage("web:live", true)))
	p.expect("inits", "1 web:1 Complete 1")
	for _, container := range p.dc("inits").Spec.Template.Spec.InitContainers {
		p.equal(container.Name, container.Image, "web:1")
	}
	p.expect("other", "1 web:1 Complete 2")
	p.edit("inits", "{template: {spec: {containers: nonsense}}}")
	p.tag("web:live", "web:2")
	p.expect("other", "1 web:1 Complete 0", "2 web:2 Complete 2")
}

func TestFirstRolloutWhenTheImageIsAlreadyTheTags(t *testing.T) {
	p := newProject(t)
	p.tag("web:live", "web:1")
	p.create(config("web", "web:1", onImage("web:live", true)))
	p.expect("web", "1 web:1 Complete 2")
	p.equal("lastTriggeredImage", p.dc("web").Spec.Triggers[1].ImageChangeParams.LastTriggeredImage, "web:1")
}

func TestChangingTheTagOfAManualTriggerStartsNothing(t *testing.T) {
	for i, placeholder := range []string{" ", "never-pulled"} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			p := newProject(t)
			p.tag("web:v1", "web:1")
			p.tag("web:v2", "web:2")
			p.apply(config("web", placeholder, onImage("web:v1", false)))
			p.expect("web")
			p.flotilla(0, "dc latest web")
			p.expect("web", "1 web:1 Complete 2")
			p.apply(config("web", placeholder, onImage("web:v2", false)))
			p.expect("web", "1 web:1 Complete 2")
			p.contains(p.flotilla(0, "dc latest dc/web"), "version 2 started")
			p.expect("web", "1 web:1 Complete 0", "2 web:2 Complete 2")
		})
	}
}

func TestConfigMadeAnewWaitsOutLeftovers(t *testing.T) {
	p := newProject(t)
	p.create(config("web", "web:1", "strategy: {rollingParams: {pre: "+hook("Abort", "manual")+"}}"))
	leftover := p.pod("web-1-hook-pre")
	const hold, release = "metadata: {finalizers: [example.com/hold]}", "metadata: {finalizers: null}"
	p.patch(&corev1.Pod{}, leftover.Name, hold)
	p.patch(&corev1.ReplicationController{}, "web-1", hold)
	testbed.Must(t, bed.Client.Delete(t.Context(), p.dc("web")))
	p.create(config("web", "web:2", "strategy: {rollingParams: {pre: "+hook("Abort", "succeed")+"}}"))

	p.condition("web", openshift.DeploymentProgressing, "waiting for it to be deleted")
	p.patch(&corev1.ReplicationController{}, "web-1", release)
	p.condition("web", openshift.DeploymentProgressing, `pods "web-1-hook-pre" already exists`)
	testbed.Must(t, p.get(leftover.Name, leftover))
	leftover.Status.Phase = corev1.PodFailed
	testbed.Must(t, bed.Client.Status().Update(t.Context(), leftover))
	p.patch(&corev1.Pod{}, leftover.Name, release)

	p.expect("web", "1 web:2 Complete 2")
	p.equal("the hook's image", p.pod("web-1-hook-pre").Spec.Containers[0].Image, "web:2")
}
