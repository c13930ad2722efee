package decide

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
)

// triggered is a manifest with a placeholder, as it is applied.
func triggered(placeholder, tag string, automatic bool) string {
	return fmt.Sprintf(`{template: {spec: {containers: [{name: web, image: %q}]}}, triggers: [{type: ConfigChange},
		{type: ImageChange, imageChangeParams: {automatic: %t, containerNames: [web, absent], from: {name: "web:%s"}}}]}`, placeholder, automatic, tag)
}

func TestTriggers(t *testing.T) {
	const first, retired = "1 a Complete 2", "1 a Complete 0"
	const onInit = `{template: {spec: {initContainers: [{name: init}]}},
		triggers: [{type: ImageChange, imageChangeParams: {automatic: true, containerNames: [init], from: {name: "web:v1"}}}]}`
	second := []string{"1 web:1 Complete 0", "2 web:1 Complete 2"}
	for name, test := range map[string]struct {
		spec  string
		steps []func(*world)
		want  []string
		cause string
	}{
		"a tag moves": {triggered(" ", "v1", true), []func(*world){func(w *world) { w.tag("v1", "c") }},
			[]string{retired, "2 c Complete 2"}, "image change"},
		"an init container's tag moves":          {onInit, []func(*world){func(w *world) { w.tag("v1", "c") }}, second, "image change"},
		"to an image that another container has": {onInit, []func(*world){func(w *world) { w.tag("v1", "web:1") }}, second, "image change"},
		"while no version can be created": {onInit, []func(*world){
			func(w *world) { w.CreateError = errors.New("quota"); w.tag("v1", "c") }, func(w *world) { w.CreateError = nil },
		}, second, "image change"},
		"it moved before an upgrade": {onInit, []func(*world){func(w *world) {
			w.tag("v1", "c")
			w.perform(Decide(w.Observed, w.now).Actions[0].Change)
			w.Config.Status.ObservedGeneration = w.Config.Generation
		}}, []string{"1 web:1 Complete 2"}, "config change"},
		"the manifest is applied again": {triggered("dummy", "v1", true), []func(*world){func(w *world) { w.edit(triggered("dummy", "v1", true)) }},
			[]string{first}, "config change"},
		"and its tag has gone": {triggered("dummy", "v1", true), []func(*world){func(w *world) { clear(w.Images); w.edit(triggered("dummy", "v1", true)) }},
			[]string{first}, "config change"},
		"it names a tag that is not there yet": {triggered("dummy", "v1", true), []func(*world){func(w *world) { w.edit(triggered("dummy", "v9", true)) }},
			[]string{first}, "config change"},
		"streams cannot be read": {triggered("dummy", "v1", true), []func(*world){func(w *world) { w.ImagesError = errors.New("no"); w.edit(triggered("dummy", "v1", true)) }},
			[]string{first}, "config change"},
		"the image is edited by hand": {triggered("", "v1", true), []func(*world){func(w *world) { w.setImage("mine") }},
			[]string{first}, "config change"},
		"the image is already the tag's": {triggered("a", "v1", true), nil, []string{first}, "config change"},
		"a stale lastTriggeredImage": {`{triggers: [{type: ImageChange, imageChangeParams: {automatic: true, containerNames: [web], from: {name: "web:v9"}, lastTriggeredImage: old}}]}`,
			nil, nil, ""},
		"one of two tags is missing": {`{triggers: [{type: ImageChange, imageChangeParams: {automatic: true, containerNames: [web], from: {name: "web:v1"}}},
			{type: ImageChange, imageChangeParams: {automatic: true, containerNames: [x], from: {name: "web:v9"}}}]}`, nil, nil, ""},
		"not automatic": {triggered("dummy", "v1", false), nil, nil, ""},
		"not automatic, with another tag": {triggered("dummy", "v1", false), []func(*world){
			func(w *world) { w.request("x") }, func(w *world) { w.edit(triggered("dummy", "v2", false)) },
		}, []string{first}, "manual change"},
		"and then asked for": {triggered(" ", "v1", false), []func(*world){
			func(w *world) { w.request("x") }, func(w *world) { w.edit(triggered(" ", "v2", false)) }, func(w *world) { w.request("y") },
		}, []string{retired, "2 b Complete 2"}, "manual change"},
		"no triggers":           {`{triggers: []}`, nil, nil, ""},
		"a blank image":         {`{template: {spec: {containers: [{name: web, image: " "}]}}}`, nil, nil, ""},
		"paused":                {triggered(" ", "v1", true), []func(*world){func(w *world) { w.edit("{paused: true, replicas: 5}"); w.tag("v1", "c") }}, []string{first}, "config change"},
		"resumed":               {`{paused: true}`, []func(*world){func(w *world) { w.edit("{paused: false}") }}, []string{"1 web:1 Complete 2"}, "config change"},
		"scaled":                {`{}`, []func(*world){func(w *world) { w.edit("{replicas: 5, strategy: {type: Recreate}}") }}, []string{"1 web:1 Complete 5"}, "config change"},
		"made invalid":          {`{}`, []func(*world){func(w *world) { w.edit("{replicas: 0, selector: {app: other}}") }}, []string{"1 web:1 Complete 2"}, "config change"},
		"scaled while invalid":  {`{}`, []func(*world){func(w *world) { w.edit("{replicas: 5, selector: {app: other}}") }}, []string{"1 web:1 Complete 5"}, "config change"},
		"the latest is deleted": {`{}`, []func(*world){func(w *world) { w.Versions = nil }}, []string{"1 web:1 Complete 2"}, "config change"},
		"and there are no triggers": {`{triggers: []}`, []func(*world){
			func(w *world) { w.request("x") }, func(w *world) { w.request("y") }, func(w *world) { w.setImage("unasked"); w.Versions = w.Versions[:1] },
		}, []string{"1 web:1 Complete 2"}, "manual change"},
		"an old request is applied again": {`{triggers: []}`, []func(*world){
			func(w *world) { w.request("x") }, func(w *world) { w.request("y") }, func(w *world) { w.request("x") },
		}, []string{"1 web:1 Complete 0", "2 web:1 Complete 2"}, "manual change"},
		"and its version has left the history": {`{triggers: [], revisionHistoryLimit: 0}`, []func(*world){
			func(w *world) { w.request("x@0") }, func(w *world) { w.request("y@1") }, func(w *world) { w.request("x@0") },
		}, []string{"2 web:1 Complete 2"}, "manual change"},
		"a request was made while the status was behind": {`{revisionHistoryLimit: 0}`, []func(*world){func(w *world) { w.request("x@0") }},
			[]string{"2 web:1 Complete 2"}, "manual change"},
		"the status is lost": {`{}`, []func(*world){func(w *world) { w.request("x") }, func(w *world) { w.Config.Status = dcv1.DeploymentConfigStatus{} }},
			[]string{"1 web:1 Complete 0", "2 web:1 Complete 2"}, "manual change"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, test.spec)
			w.tag("v1", "a")
			w.tag("v2", "b")
			w.run(15)
			for _, step := range test.steps {
				step(w)
				w.run(15)
			}
			w.expect(test.want...)
			if details := w.Config.Status.Details; (details == nil) != (test.cause == "") || details != nil && details.Message != test.cause {
				t.Errorf("details are %v, want %q", details, test.cause)
			}
		})
	}
}

func TestARevertedImageIsReported(t *testing.T) {
	for spec, want := range map[string]bool{
		triggered("mine", "v1", false): true,
		triggered("a", "v1", false):    false,
		triggered("mine", "v1", true):  false,
	} {
		w := newWorld(t, triggered(" ", "v1", false))
		w.tag("v1", "a")
		w.request("x")
		w.run(15)
		w.edit(spec)
		action := Decide(w.Observed, w.now).Actions[0]
		if writes, ok := action.Change.(SetImages); !ok || (action.Event.Reason == "ImageRestored") != want {
			t.Errorf("%s: the writes are %v, want a revert: %t", spec, writes, want)
		}
	}
}

func TestCachedImagesAreConfirmedBeforeTheyAreWritten(t *testing.T) {
	w := newWorld(t, triggered(" ", "v1", true))
	w.tag("v1", "a")
	w.ImagesLive = false
	if p := Decide(w.Observed, w.now); len(p.Actions) != 1 || p.Actions[0].Change != (ConfirmImages{}) || !p.Repeat {
		t.Errorf("%+v", p)
	}
}

func TestRefusedRequestsAreNotKept(t *testing.T) {
	for spec, want := range map[string]string{
		`{paused: true}`:                "paused",
		triggered(" ", "v9", false):     "shop/web:v9 has no image",
		`{strategy: {type: BlueGreen}}`: "spec.strategy.type",
	} {
		w := newWorld(t, spec)
		w.request("x")
		w.run(1)
		if answer := w.Config.Status.Request; answer == nil || !strings.Contains(answer.Refusal, want) {
			t.Errorf("%s: the answer is %v, want %q", spec, answer, want)
		}
		w.edit(`{paused: false, triggers: [], strategy: {type: Rolling}}`)
		w.setImage("a")
		w.run(3)
		w.expect()
	}
}
