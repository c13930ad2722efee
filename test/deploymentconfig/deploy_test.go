package deploymentconfig_test

import (
	"fmt"
	"testing"

	openshift "github.com/openshift/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/registrytest"
)

func TestRollingUpdateScaleAndHistory(t *testing.T) {
	p := newProject(t)
	p.create(config("web", "web:1", "revisionHistoryLimit: 1"))
	p.contains(p.flotilla(0, "dc status web"), `"web-1" successfully rolled out`)
	var rc corev1.ReplicationController
	testbed.Must(t, p.get("web-1", &rc))
	p.equal("selector", rc.Spec.Selector, "map[app:web deployment:web-1 deploymentconfig:web]")
	p.equal("pod annotations", rc.Spec.Template.Annotations,
		"map[openshift.io/deployment-config.latest-version:1 openshift.io/deployment-config.name:web openshift.io/deployment.name:web-1]")
	p.equal("desired replicas", rc.Annotations[openshift.DesiredReplicasAnnotation], "")
	p.condition("web", openshift.DeploymentAvailable, "True")

	p.equal("kubectl scale", bed.Kubectl(t, "scale", "-n", p.ns, "dc/web", "--replicas=3").Code, 0)
	p.expect("web", "1 web:1 Complete 3")
	var scale autoscalingv1.Scale
	testbed.Must(t, bed.Client.SubResource("scale").Get(t.Context(), p.dc("web"), &scale))
	p.equal("scale", scale.Status, "{3 app=web,deploymentconfig=web}")

	p.setImage("web", "web:2")
	p.flotilla(0, "dc status web")
	p.contains(p.flotilla(0, "dc undo web"), "version 3 started, from version 1")
	p.expect("web", "2 web:2 Complete 0", "3 web:1 Complete 3")
	p.contains(p.flotilla(0, "dc history web"), "config change", "manual change", "web:2")
	p.contains(p.flotilla(0, "dc history web --revision 2"), "image: web:2")
	p.contains(p.flotilla(1, "dc undo web --to-revision 1"), "not in the history")
	p.equal("pods of the fleet", p.created("pods"), "[]")
}

func TestRecreateRunsItsHooksInOrder(t *testing.T) {
	p := newProject(t)
	p.create(config("web", "web:1", ""))
	p.expect("web", "1 web:1 Complete 2")
	p.create(config("web", "web:2", fmt.Sprintf("strategy: {type: Recreate, recreateParams: {pre: %s, mid: %[1]s, post: %s}}", hook("Abort", "manual"), hook("Ignore", "manual"))))
	p.expect("web", "1 web:1 Complete 2", "2 web:2 Running 0")
	p.play("web-2-hook-pre", "succeed")
	p.pod("web-2-hook-mid")
	var old corev1.PodList
	testbed.Must(t, bed.Client.List(t.Context(), &old, client.InNamespace(p.ns), client.MatchingLabels{"app": "web"}))
	p.equal("pods beside the mid hook", len(old.Items), 0)
	p.play("web-2-hook-mid", "succeed")
	p.expect("web", "1 web:1 Complete 0", "2 web:2 Running 2")
	p.play("web-2-hook-post", "fail")
	p.expect("web", "1 web:1 Complete 0", "2 web:2 Complete 2")
	p.equal("hooks", p.created("pods"), "[web-2-hook-pre web-2-hook-mid web-2-hook-post]")
}

func TestTimeOutReturnsToTheLastGoodVersion(t *testing.T) {
	p := newProject(t)
	p.create(config("web", "web:1", ""))
	p.expect("web", "1 web:1 Complete 2")
	p.create(config("web", "web:unready", "strategy: {rollingParams: {timeoutSeconds: 2, maxUnavailable: 1}}"))
	p.contains(p.flotilla(2, "dc status web"), "timed out")
	p.expect("web", "1 web:1 Complete 2", "2 web:unready Failed 0")
	p.condition("web", openshift.DeploymentProgressing, "False ProgressDeadlineExceeded")
}

func TestCancelAndRetry(t *testing.T) {
	p := newProject(t)
	p.create(config("web", "web:1", "strategy: {rollingParams: {pre: "+hook("Abort", "manual")+"}}"))
	p.pod("web-1-hook-pre")
	p.contains(p.flotilla(1, "dc retry web"), "is running")
	p.flotilla(3, "dc status web --timeout 1s")
	p.flotilla(0, "dc cancel web")
	p.condition("web", openshift.DeploymentProgressing, "False RolloutCancelled")
	p.gone("web-1-hook-pre", &corev1.Pod{})

	p.flotilla(0, "dc retry web")
	p.play("web-1-hook-pre", "fail")
	p.contains(p.flotilla(2, "dc status web"), "exited with code 1")
	failed := p.pod("web-1-hook-pre")
	p.flotilla(0, "dc retry web")
	testbed.Eventually(t, "the hook to run again", func() error {
		if p.pod("web-1-hook-pre").UID == failed.UID {
			return fmt.Errorf("pod %s is still there", failed.UID)
		}
		return nil
	})
	p.play("web-1-hook-pre", "succeed")
	p.flotilla(0, "dc status web")
	p.expect("web", "1 web:1 Complete 2")
	p.equal("runs of the hook", len(p.created("pods")), 3)
}

func (p project) gone(name string, obj client.Object) {
	p.Helper()
	obj.SetNamespace(p.ns)
	obj.SetName(name)
	testbed.Eventually(p, name+" to be deleted", bed.Absent(p, obj))
}

func TestPauseAndUndoWithAnImageTrigger(t *testing.T) {
	p := newProject(t)
	p.tag("web:live", "web:1")
	p.create(config("web", " ", onImage("web:live", true)))
	p.expect("web", "1 web:1 Complete 2")
	p.flotilla(0, "dc pause web")
	p.tag("web:live", "web:2")
	p.contains(p.flotilla(1, "dc latest web"), "paused")
	p.edit("web", "{replicas: 1}")
	p.expect("web", "1 web:1 Complete 2")
	p.flotilla(0, "dc resume web")
	p.expect("web", "1 web:1 Complete 0", "2 web:2 Complete 1")
	p.contains(p.flotilla(0, "dc undo web"), "web:live are no longer automatic")
	p.expect("web", "1 web:1 Complete 0", "2 web:2 Complete 0", "3 web:1 Complete 1")
}

// This is the request that `oc rollout latest` falls back to.
func TestRaisingLatestVersionAsksForARollout(t *testing.T) {
	p := newProject(t)
	p.create(config("web", "web:1", "triggers: []"))
	p.expect("web")
	p.patch(&dcv1.DeploymentConfig{}, "web", "status: {latestVersion: 1}")
	p.expect("web", "1 web:1 Complete 2")
	p.patch(&dcv1.DeploymentConfig{}, "web", "status: {latestVersion: 7}")
	p.expect("web", "1 web:1 Complete 2")
	p.patch(&dcv1.DeploymentConfig{}, "web", "status: {latestVersion: 2}")
	p.expect("web", "1 web:1 Complete 0", "2 web:1 Complete 2")
	p.contains(p.dc("web").Annotations[dcv1.AnnotationDeploy], "@1")
}

func TestCustomDeployer(t *testing.T) {
	p := newProject(t)
	p.create("{apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer}}\n" +
		config("web", "web:1", "strategy: {type: Custom, customParams: {image: 'deployer:manual', command: [deploy]}}"))
	pod := p.pod("web-1-deploy")
	p.equal("account", pod.Spec.ServiceAccountName, "deployer")
	p.equal("the version's name", pod.Spec.Containers[0].Env[0].Value, "web-1")
	p.patch(&corev1.ReplicationController{}, "web-1", "spec: {replicas: 1}")
	p.expect("web", "1 web:1 Running 1")
	p.play(pod.Name, "succeed")
	p.expect("web", "1 web:1 Complete 2")
}

func TestTestModeTagsWhatPassed(t *testing.T) {
	p := newProject(t)
	other := project{t, bed.Namespace(t)}
	registry := registrytest.New(t)
	image := registry.Push("web:1")
	other.create("{apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {name: web, annotations: {openshift.io/image.insecureRepository: 'true'}}}")
	p.create(config("web", image, "test: true, strategy: {rollingParams: {post: {failurePolicy: Abort, tagImages: [{to: {name: 'web:tested', namespace: "+other.ns+"}}]}}}"))
	p.contains(p.flotilla(2, "dc status web"), "deployer may not update it")

	other.create(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: tag}, rules: [{apiGroups: [image.openshift.io], resources: [imagestreams], verbs: [update]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: tag}, roleRef: {kind: Role, name: tag},
 subjects: [{kind: ServiceAccount, name: deployer, namespace: ` + p.ns + `}]}`)
	p.flotilla(0, "dc retry web")
	p.expect("web", "1 "+image+" Complete 0")
	other.history("web", "tested", image)
}

func TestInvalidConfigKeepsItsPods(t *testing.T) {
	p := newProject(t)
	valid := config("web", "web:1", "")
	p.create(valid)
	p.expect("web", "1 web:1 Complete 2")
	p.edit("web", "{replicas: 0, strategy: {rollingParams: {maxSurge: 0, maxUnavailable: 0}}}")
	p.condition("web", dcv1.ConditionInvalidSpec, "spec.strategy.rollingParams.maxUnavailable")
	p.edit("web", "{strategy: null, template: {spec: {containers: [{name: web, image: 'web:2', ports: [{containerPort: http}]}]}}}")
	p.contains(p.flotilla(2, "dc status web"), "spec.template.spec.containers[0].ports[0].containerPort")
	p.edit("web", "{replicas: 2, template: {spec: {containers: [{name: web, image: 'web:2', ports: [{containerPort: 70000}]}]}}}")
	p.condition("web", openshift.DeploymentProgressing, `ReplicationControllerCreateError ReplicationController "web-2" is invalid: spec.template.spec.containers[0].ports[0].containerPort`)
	p.contains(p.flotilla(1, "dc latest web"), "containerPort")
	p.create(valid)
	p.flotilla(0, "dc status web")
	p.expect("web", "1 web:1 Complete 2")
	var rc corev1.ReplicationController
	testbed.Must(t, p.get("web-1", &rc))
	p.equal("changes of the version's size", rc.Generation-1, 0)
}

func TestConfigMadeAnewAdoptsOrphans(t *testing.T) {
	p := newProject(t)
	p.create(config("web", "web:1", ""))
	p.expect("web", "1 web:1 Complete 2")
	p.setImage("web", "web:2")
	p.expect("web", "1 web:1 Complete 0", "2 web:2 Complete 2")
	testbed.Must(t, bed.Client.Delete(t.Context(), p.dc("web"), client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	p.gone("web", &dcv1.DeploymentConfig{})
	p.create(config("web", "web:2", ""))
	p.expect("web", "1 web:1 Complete 0", "2 web:2 Complete 2")
	p.equal("versions ever made", p.created("replicationcontrollers"), "[web-1 web-2]")
	testbed.Must(t, bed.Client.Delete(t.Context(), p.dc("web")))
	p.gone("web-2", &corev1.ReplicationController{})
}

func TestExportedManifestAppliesAsItIs(t *testing.T) {
	p := newProject(t)
	p.apply(`
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata: {name: web, creationTimestamp: null, annotations: null}
spec:
  replicas: 1
  selector: null
  strategy: {resources: {}, rollingParams: null}
  template:
    metadata: {name: web, creationTimestamp: null, annotations: null, labels: {app: web}}
    spec:
      containers: [{name: web, image: never-pulled, capabilities: {}, resources: {limits: {cpu: 0.5}}, env: [{name: A}, {name: A}]}]
  triggers:
  - {type: ImageChange, imageChangeParams: {automatic: true, containerNames: [web], from: {kind: ImageStream, name: web}, lastTriggeredImage: stale}}
status:
  latestVersion: 7
  details: {causes: [{type: ConfigChange}]}
---
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata: {name: web}
status: {dockerImageRepository: "", tags: [{tag: latest, items: null}]}
`)
	p.condition("web", dcv1.ConditionImagesResolved, "web:latest has no image")
	p.expect("web")
	p.tag("web", "web:1")
	p.expect("web", "1 web:1 Complete 1")
}

func TestConvertedTemplateRollsOut(t *testing.T) {
	p := newProject(t)
	result := bed.Flotilla(t, "convert", "-f", "../../examples/deploymentconfigs/template.yaml", "-p", "NAME=web")
	p.contains(result.Stderr, "left out Route web", "left out BuildConfig web", "generated PASSWORD")
	p.apply(result.Stdout)
	p.tag("web:latest", "web:1")
	p.expect("web", "1 web:1 Complete 2")
}
