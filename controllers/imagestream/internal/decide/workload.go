package decide

import (
	"cmp"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// A Workload is all that is read about an object whose images follow tags.
type Workload struct {
	Triggers []imagetag.Trigger
	// Problem says why its triggers cannot be served. Without one, Object and Images are from the API server.
	Problem error
	Object  *unstructured.Unstructured
	Images  map[imagetag.Ref]string
	// WriteError is the failure of an earlier SetImages.
	WriteError error
}

// SetImages writes images into a workload, unless it has changed since it was read.
type SetImages struct {
	Object *unstructured.Unstructured
	Images plan.Fields
}

func (s SetImages) String() string { return "set the images of " + plan.Describe(s.Object) }

// ForWorkload plans no status, as these kinds have no condition that is ours to set.
func ForWorkload(w Workload, _ time.Time) (p plan.Plan[struct{}]) {
	problem := cmp.Or(w.Problem, w.WriteError)
	if w.WriteError != nil && !apierrors.IsInvalid(w.WriteError) {
		p.Err = w.WriteError
		p.WaitFor("RequestFailed", "the API server to accept the images")
		return p
	}
	var writes plan.Fields
	if problem == nil {
		writes, problem = imagetag.TriggerWrites(w.Object.Object, w.Triggers, w.Images)
	}
	if len(writes) > 0 {
		p.Add(plan.Action{Change: SetImages{w.Object, writes}, Reason: "the tags that it follows have other images", BeforeStatus: true, OnFailure: plan.Redecide})
	}
	for _, write := range writes {
		p.Record(plan.Event{Reason: "ImageChanged", Message: fmt.Sprintf("Set %s to %s", write.Path, write.Value)})
	}
	if problem != nil {
		message := fmt.Sprintf("%s: %v", imagetag.AnnotationTriggers, problem)
		p.Record(plan.Event{Warning: true, Reason: "ImageTriggerFailed", Message: message})
		p.WaitFor("ImageTriggerFailed", message)
	}
	for _, t := range w.Triggers {
		if w.Images[t.From] == "" {
			p.WaitFor("WaitingForImage", fmt.Sprintf("image stream tag %s to have an image", t.From))
		}
	}
	return p
}
