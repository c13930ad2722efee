package convert

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/internal/manifest"
)

func TestAMovedConfigRunsWhatItRanOrSaysSo(t *testing.T) {
	stream := func(image string) string {
		return fmt.Sprintf(`{apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {name: web, namespace: shop},
  spec: {tags: [{name: live, from: {kind: DockerImage, name: "r/web:1"}}]}, status: {tags: [{tag: live, items: [{dockerImageReference: %q}]}]}}`, image)
	}
	config := func(automatic bool, reason string) string {
		return fmt.Sprintf(`{apiVersion: apps.openshift.io/v1, kind: DeploymentConfig, metadata: {name: web, namespace: shop, annotations: {flotilla.dev/deployed: x}},
  spec: {template: {spec: {containers: [{name: web, image: "r/web@new"}]}},
    triggers: [{type: ImageChange, imageChangeParams: {automatic: %t, containerNames: [web], from: {name: "web:live"}}}]},
  status: {latestVersion: 7, conditions: [{type: Progressing, reason: %s}]}}`, automatic, reason)
	}
	version := func(number int, phase, image string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: ReplicationController, metadata: {name: web-%[1]d, namespace: shop,
  ownerReferences: [{kind: DeploymentConfig, name: web, controller: true}], annotations: {openshift.io/deployment-config.name: web,
  openshift.io/deployment-config.latest-version: "%[1]d", openshift.io/deployment.phase: %s,
  openshift.io/encoded-deployment-config: '{"spec":{"template":{"spec":{"containers":[{"name":"web","image":%q}]}}}}'}}}`, number, phase, image)
	}
	const done, failed, tag = "NewReplicationControllerAvailable", "ProgressDeadlineExceeded", `{"live":{"image":"r/web@new","from":"r/web:1"}}`
	for name, test := range map[string]struct {
		objects    []string
		want, note string
	}{
		"automatic":     {[]string{config(true, done), stream("r/web@new")}, "r/web@new automatic " + tag, ""},
		"not automatic": {[]string{config(false, done)}, "r/web@new undo-moved@0", ""},
		"failed": {[]string{config(true, failed), version(6, "Complete", "r/web@old"), version(5, "Complete", "r/web@older"), version(7, "Failed", "r/web@new"), stream("r/web@new")},
			"r/web@old undo-moved@0 " + tag, "it runs version 6"},
		"failed, without its versions": {[]string{config(true, failed), stream("r/web@new")}, "refused", "export its ReplicationControllers"},
		"its tag has moved":            {[]string{config(true, done), stream("r/web@newer")}, "refused", "will run r/web@newer"},
		"built in OpenShift": {[]string{config(true, done), stream("image-registry.openshift-image-registry.svc:5000/shop/web@new")},
			"r/web@new automatic", "whatever you put into the tag web:live"},
	} {
		stdout, stderr, err := run("["+strings.Join(test.objects, ",")+"]", "--strict")
		got := []string{"refused"}
		if err == nil {
			objects, _ := manifest.Parse([]byte(stdout))
			dc := decode[dcv1.DeploymentConfig](objects[0])
			if got = images(dc); dc.Spec.Triggers[0].ImageChangeParams.Automatic {
				got = append(got, "automatic")
			}
			for _, obj := range objects {
				got = slices.AppendSeq(got, maps.Values(obj.GetAnnotations()))
			}
		}
		if strings.Join(got, " ") != test.want || !strings.Contains(stderr, test.note) || test.note == "" && stderr != "" {
			t.Errorf("%s: got %q, %v, with the notes:\n%s", name, got, err, stderr)
		}
	}
}

func TestAMovedConfigSaysForWhichImagesItsHooksRan(t *testing.T) {
	for status, want := range map[string]string{
		`{latestVersion: 7, conditions: [{type: Progressing, reason: NewReplicationControllerAvailable}]}`: "init:1,sha256:1",
		`{latestVersion: 7, conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]}`:          "",
		`{}`: "",
	} {
		stdout, stderr, err := run(`[{apiVersion: apps.openshift.io/v1, kind: DeploymentConfig, metadata: {name: web, annotations: {flotilla.dev/hooks-ran: earlier}},
  spec: {strategy: {rollingParams: {pre: {execNewPod: {command: [migrate]}}}},
    template: {spec: {initContainers: [{name: init, image: "init:1"}], containers: [{name: web, image: "r/web@sha256:1"}]}}}, status: ` + status + `}]`)
		if err != nil {
			t.Fatal(err)
		}
		objects, _ := manifest.Parse([]byte(stdout))
		if got := objects[0].GetAnnotations()["flotilla.dev/hooks-ran"]; got != want || strings.Contains(stderr, "hooks") != (want != "") {
			t.Errorf("%s: got %q, with the notes:\n%s", status, got, stderr)
		}
	}
}
