package deploymentconfig_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/registrytest"
)

// history waits for a tag's images, newest first, followed by the reason of its condition if it has one.
func (p project) history(stream, tag string, want ...string) {
	p.Helper()
	testbed.Eventually(p, fmt.Sprintf("%s:%s to be %q", stream, tag, want), func() error {
		var s isv1.ImageStream
		if err := p.get(stream, &s); err != nil {
			return err
		}
		var got []string
		if history := s.Status.Tag(tag); history != nil {
			for _, item := range history.Items {
				got = append(got, item.DockerImageReference)
			}
			for _, condition := range history.Conditions {
				got = append(got, condition.Reason)
			}
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("%+v", s.Status)
		}
		return nil
	})
}

func TestScheduledImportFromAPrivateRegistry(t *testing.T) {
	p := newProject(t)
	r := registrytest.New(t)
	r.Private.Store(true)
	images := []string{r.Push("web:1")}
	p.contains(p.flotilla(2, "image tag --scheduled --insecure "+r.Host+"/web:1 web:live"), "accepts no pull secret")
	p.create(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: pull}, type: kubernetes.io/dockerconfigjson,
  stringData: {.dockerconfigjson: '{"auths":{%q:{"username":"ci","password":%q}}}'}}`, r.Host, registrytest.Password))
	p.history("web", "live", images...)
	p.flotilla(0, "image tag --alias web:live web:latest")
	for range 3 {
		images = slices.Insert(images, 0, r.Push("web:1"))
		p.history("web", "live", images[:min(3, len(images))]...)
	}
	p.history("web", "latest", images[:3]...)

	r.Broken.Store(true)
	p.history("web", "live", images[0], images[1], images[2], "InternalError")
	r.Broken.Store(false)
	p.history("web", "live", images[:3]...)
	for _, replica := range bed.Fleet.All() {
		if strings.Contains(replica.Log(), registrytest.Password) {
			t.Error("a replica logged the password")
		}
	}
}

func TestImportAndPromote(t *testing.T) {
	p := newProject(t)
	production := project{t, bed.Namespace(t)}
	r := registrytest.New(t)
	first, other := r.Push("web:1"), r.Push("web:2")
	p.contains(p.flotilla(1, "image import web:1"), "--confirm")
	p.contains(p.flotilla(0, "image import web --all --confirm --insecure --from "+r.Host+"/web"), "web:1 is "+first, "web:2 is "+other)
	p.contains(p.flotilla(0, "image tag web:1 "+production.ns+"/web:live"), first)
	production.create(fmt.Sprintf(`{apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {name: copy},
  spec: {tags: [{name: early, from: {kind: ImageStreamTag, namespace: %s, name: "web:3"}}]}}`, p.ns))
	production.history("copy", "early", "Forbidden")
	p.create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: image-puller},
  rules: [{apiGroups: [image.openshift.io], resources: [imagestreams/layers], verbs: [get]}]}`)
	p.create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: image-puller},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: image-puller},
  subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts:` + production.ns + `"}]}`)
	production.history("copy", "early", "NotFound")

	second, third := r.Push("web:1"), r.Push("web:3")
	p.contains(p.flotilla(0, "image import web --all"), "web:1 is "+second, "web:3 is "+third)
	production.history("copy", "early", third)
	p.contains(p.flotilla(0, "image import web:3"), "web:3 is "+third)
	r.Push("web:3")
	p.flotilla(0, "image import web:3")
	production.history("copy", "early", third)
	production.history("web", "live", first)
	production.flotilla(0, "image tag -d web:live")
	production.history("web", "live")
}

func TestAnnotatedWorkloadsFollowATag(t *testing.T) {
	p := newProject(t)
	const selected = `selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {nodeSelector: {pool: none}, containers: [{name: web, image: unset}]}}`
	kinds := map[string]struct{ apiVersion, podSpec, spec string }{
		"Deployment":  {"apps/v1", "spec.template.spec", "replicas: 0, " + selected},
		"StatefulSet": {"apps/v1", "spec.template.spec", "replicas: 0, " + selected},
		"DaemonSet":   {"apps/v1", "spec.template.spec", selected},
		"Rollout":     {"argoproj.io/v1alpha1", "spec.template.spec", "replicas: 0, strategy: {canary: {}}, " + selected},
		"CronJob": {"batch/v1", "spec.jobTemplate.spec.template.spec",
			`schedule: "@yearly", jobTemplate: {spec: {template: {metadata: {labels: {app: %s}}, spec: {restartPolicy: Never, containers: [{name: web, image: unset}]}}}}`},
	}
	for kind, w := range kinds {
		p.create(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: web, annotations: {%s}}, spec: {%s}}",
			w.apiVersion, kind, triggerAnnotation(w.podSpec), fmt.Sprintf(w.spec, strings.ToLower(kind))))
	}
	for _, image := range []string{"web:1", "web:2"} {
		p.tag("web:live", image)
		for kind, w := range kinds {
			p.hasImage(w.apiVersion, kind, w.podSpec, image)
		}
	}
	deployment := p.hasImage("apps/v1", "Deployment", "spec.template.spec", "web:2")
	p.equal("labels", deployment.GetLabels(), "map[]")
	p.patch(deployment, "web", "spec: {template: {spec: {containers: [{name: web, image: by-hand}]}}}")
	p.hasImage("apps/v1", "Deployment", "spec.template.spec", "web:2")

	p.patch(deployment, "web", "metadata: {annotations: {"+triggerAnnotation("spec")+"}}")
	testbed.Eventually(t, "a warning", func() error {
		events := bed.Events(t, p.ns, client.MatchingFields{"reason": "ImageTriggerFailed"})
		if len(events) != 1 || !strings.Contains(events[0].Message, "[0].fieldPath") {
			return fmt.Errorf("%v", events)
		}
		return nil
	})
}

func triggerAnnotation(podSpec string) string {
	return `image.openshift.io/triggers: '[{"from":{"kind":"ImageStreamTag","name":"web:live"},"fieldPath":"` + podSpec + `.containers[?(@.name==\"web\")].image","pause":"false"}]'`
}

// hasImage waits until the workload named web has the image.
func (p project) hasImage(apiVersion, kind, podSpec, image string) *unstructured.Unstructured {
	p.Helper()
	workload := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
	testbed.Eventually(p, kind+" to have "+image, func() error {
		if err := p.get("web", workload); err != nil {
			return err
		}
		containers, _, _ := unstructured.NestedSlice(workload.Object, strings.Split(podSpec+".containers", ".")...)
		if got := containers[0].(map[string]any)["image"]; got != image {
			return fmt.Errorf("it has %v", got)
		}
		return nil
	})
	return workload
}
