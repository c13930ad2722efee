package deploymentconfig_test

// These tests need things of OpenShift's, and skip without them.

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/registrytest"
)

// originManifest is a file of openshift/origin's, with its images moved to a local registry.
type originManifest struct {
	project
	folder, host string
}

var outsideImage = regexp.MustCompile(`(image|name): "?[\w-]+(\.[\w-]+)+(:\d+)?/[^"\s]+"?`)

// load applies the file through `flotilla convert`. Simulated pods run no command: they act as their image's tag says.
func (m originManifest) load(file, play string) (image string) {
	m.Helper()
	result := bed.Flotilla(m, "convert", "-f", filepath.Join(m.folder, file+".yaml"))
	m.equal("convert", result.Code, 0)
	image = m.host + "/app:" + play
	m.apply(outsideImage.ReplaceAllString(result.Stdout, "$1: "+image))
	return image
}

func (m originManifest) allowHTTP(stream string) {
	m.create("{apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {name: " + stream + ", annotations: {openshift.io/image.insecureRepository: 'true'}}}")
}

func TestOriginManifests(t *testing.T) {
	folder := os.Getenv("FLOTILLA_ORIGIN_DEPLOYMENTS")
	if folder == "" {
		t.Skip("set FLOTILLA_ORIGIN_DEPLOYMENTS to test/extended/testdata/deployments of a checkout of openshift/origin")
	}
	t.Parallel()
	registry := registrytest.New(t)
	pinned := registry.Push("app:plain")
	bed.Apply(t, "", "{apiVersion: v1, kind: Namespace, metadata: {name: openshift}}")
	project{t, "openshift"}.tag("ruby", "ruby:1")
	project{t, "openshift"}.tag("mongodb", "mongodb:1")
	const progressing = openshift.DeploymentProgressing

	for file, check := range map[string]func(m originManifest, file string){
		"custom-deployment": func(m originManifest, file string) {
			m.load(file, "plain")
			m.condition("custom-deployment", dcv1.ConditionInvalidSpec, "spec.strategy.customParams.image")
		},
		"test-deployment-hook": func(m originManifest, file string) {
			m.load(file, "plain")
			m.condition("deployment-test", dcv1.ConditionInvalidSpec, "pre.execNewPod.args: unknown field")
		},
		"deployment-example": func(m originManifest, file string) {
			m.load(file, "plain")
			m.expect("example", "1 ruby:1 Complete 1")
			m.equal("second image", m.dc("example").Spec.Template.Spec.Containers[1].Image, "mongodb:1")
		},
		"multi-ict-deployment": func(m originManifest, file string) {
			m.load(file, "plain")
			m.expect("example", "1 ruby:1 Complete 1")
			m.equal("second image", m.dc("example").Spec.Template.Spec.Containers[1].Image, "ruby:1")
		},
		"deployment-trigger": func(m originManifest, file string) {
			m.load(file, "plain")
			m.expect("example")
			m.tag("test:v1", "test:1")
			m.expect("example", "1 test:1 Complete 1")
		},
		"deployment-image-resolution": func(m originManifest, file string) {
			m.load(file, "plain")
			m.allowHTTP(file)
			m.load(file+"-is", "plain")
			m.expect(file, "1 "+pinned+" Complete 0")
			m.equal("second image", m.dc(file).Spec.Template.Spec.Containers[1].Image, pinned)
		},
		"deployment-history-limit": func(m originManifest, file string) {
			image := m.load(file, "plain")
			for range 4 {
				m.flotilla(0, "dc status history-limit")
				m.flotilla(0, "dc latest history-limit")
			}
			m.expect("history-limit", "2 "+image+" Complete 0", "3 "+image+" Complete 0", "4 "+image+" Complete 0", "5 "+image+" Complete 1")
		},
		"deployment-ignores-deployer": func(m originManifest, file string) {
			image := m.load(file, "plain")
			m.expect("database", "1 "+image+" New 0")
			m.patch(&corev1.ReplicationController{}, "database-1", "metadata: {annotations: {openshift.io/deployment.phase: Complete}}")
			m.expect("database", "1 "+image+" Complete 1")
		},
		"deployment-min-ready-seconds": func(m originManifest, file string) {
			m.expect("minreadytest", "1 "+m.load(file, "plain")+" Running 2")
			m.flotilla(3, "dc status minreadytest --timeout 45s")
			m.flotilla(0, "dc status minreadytest")
		},
		"deployment-shutdown-graceful": func(m originManifest, file string) {
			m.expect("nettest", "1 "+m.load(file, "plain")+" Complete 3")
		},
		"deployment-simple": func(m originManifest, file string) {
			m.expect(file, "1 "+m.load(file, "plain")+" Complete 1")
		},
		"deployment-withouttrigger": func(m originManifest, file string) {
			image := m.load(file, "plain")
			m.expect(file)
			m.flotilla(0, "dc latest "+file)
			m.expect(file, "1 "+image+" Complete 1")
		},
		"deployment-with-ref-env": func(m originManifest, file string) {
			image := m.load(file, "fail")
			m.flotilla(0, "dc latest deployment-simple")
			m.expect("deployment-simple", "1 "+image+" Failed 0")
			m.equal("the hook's variable", m.pod("deployment-simple-1-hook-pre").Spec.Containers[0].Env[0].ValueFrom.ConfigMapKeyRef.Key, "foo")
		},
		"failing-pre-hook": func(m originManifest, file string) {
			m.expect("hook", "1 "+m.load(file, "unready")+" Running 0")
			m.equal("restart policy", m.pod("hook-1-hook-pre").Spec.RestartPolicy, "OnFailure")
		},
		"generation-test": func(m originManifest, file string) {
			image := m.load(file, "plain")
			m.expect(file, "1 "+image+" Complete 1")
			m.edit(file, "{replicas: 2}")
			m.expect(file, "1 "+image+" Complete 2")
		},
		"paused-deployment": func(m originManifest, file string) {
			image := m.load(file, "plain")
			m.expect("paused")
			m.flotilla(1, "dc latest paused")
			m.flotilla(0, "dc resume paused")
			m.expect("paused", "1 "+image+" Complete 1")
		},
		"readiness-test": func(m originManifest, file string) {
			m.expect("readiness", "1 "+m.load(file, "unready")+" Failed 0")
			m.condition("readiness", progressing, "timed out after 30s")
		},
		"tag-images-deployment": func(m originManifest, file string) {
			m.allowHTTP("sample-stream")
			m.expect("tag-images", "1 "+m.load(file, "plain")+" Complete 0")
			m.history("sample-stream", "deployed", pinned)
		},
		"test-deployment-broken": func(m originManifest, file string) {
			m.expect("brokendeployment", "1 "+m.load(file, "fail")+" Failed 0")
			m.condition("brokendeployment", progressing, "the pre hook failed")
		},
		"test-deployment-test": func(m originManifest, file string) {
			m.expect("deployment-test", "1 "+m.load(file, "plain")+" Complete 0")
			m.equal("hooks", m.created("pods"), "[deployment-test-1-hook-pre]")
		},
	} {
		t.Run(file, func(t *testing.T) {
			if _, err := os.Stat(filepath.Join(folder, file+".yaml")); err != nil {
				t.Skip("not in this revision of openshift/origin")
			}
			check(originManifest{newProject(t), folder, registry.Host}, file)
		})
	}
}

// TestOC is the source of the table of commands in docs/deploymentconfigs.md.
func TestOC(t *testing.T) {
	program := os.Getenv("FLOTILLA_OC")
	if program == "" {
		t.Skip("set FLOTILLA_OC to the path of oc")
	}
	p := newProject(t)
	oc := func(args string) testbed.Result {
		result, err := testbed.Capture(bed.Command(t.Context(), program, append([]string{"-n", p.ns}, strings.Fields(args)...)...))
		testbed.Must(t, err)
		t.Logf("oc %s: %s", args, result)
		return result
	}
	works := func(args, want string) {
		result := oc(args)
		p.equal("oc "+args, result.Code, 0)
		p.contains(result.Stdout+result.Stderr, want)
	}
	p.tag("web:live", "web:1")
	p.create(config("web", " ", "selector: {app: web}, strategy: {rollingParams: {pre: "+hook("Abort", "manual")+"}}, "+onImage("web:live", true)))
	p.pod("web-1-hook-pre")
	works("rollout cancel dc/web", "")
	p.condition("web", openshift.DeploymentProgressing, "RolloutCancelled")
	p.gone("web-1-hook-pre", &corev1.Pod{})
	works("rollout retry dc/web", "retried")
	p.play("web-1-hook-pre", "succeed")
	works("rollout status dc/web", "successfully rolled out")
	works("rollout latest dc/web", "rolled out")
	p.play("web-2-hook-pre", "succeed")
	works("rollout status dc/web", "successfully rolled out")
	works("rollout history dc/web", "manual change")
	works("get dc,is", "live")
	works("describe dc/web", "Deployment #2")
	works("scale dc/web --replicas=1", "scaled")
	works("expose dc/web --port=80", "exposed")
	works("autoscale dc/web --max=3", "autoscaled")
	works(`patch dc/web --type=merge -p {"spec":{"minReadySeconds":1}}`, "patched")

	for _, args := range []string{
		"rollout undo dc/web", "rollout pause dc/web", "set env dc/web A=b", "set image dc/web web=web:2 --source=docker", "set triggers dc/web --manual",
		"tag web:live web:other", "import-image web:live", "get istag", "logs dc/web",
	} {
		if result := oc(args); result.Code == 0 {
			t.Errorf("oc %s works, but the docs say that it does not", args)
		}
	}
	p.expect("web", "1 web:1 Complete 0", "2 web:1 Complete 1")
}
