package decide

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// leftoverPoll is how often to try a name that a deleted config's child still has. Its end wakes nobody.
const leftoverPoll = time.Second

type (
	// ConfirmImages has the next observation read the tags from the API server, as a cache may be behind the last replica's.
	ConfirmImages struct{}
	// SetImages writes what triggers resolved to into the config.
	SetImages plan.Fields
	// Retag points tags at images.
	Retag []Tagging
	// Tagging is one move of a tagImages hook.
	Tagging struct {
		To    imagetag.Ref
		Image string
	}
)

func (ConfirmImages) String() string { return "confirm the tags' images" }
func (SetImages) String() string     { return "set the triggers' images" }
func (r Retag) String() string       { return fmt.Sprint("tag images ", []Tagging(r)) }
func (t Tagging) String() string     { return t.To.String() + "=" + t.Image }

// AddOutcomes takes in how the actions of earlier plans have gone.
func (o *Observed) AddOutcomes(tried plan.Outcomes) {
	for _, outcome := range tried {
		// A webhook that is down must not hold up a cancellation, or scaling.
		err, webhookDown := outcome.Err, apierrors.IsInternalError(outcome.Err)
		switch change := outcome.Change.(type) {
		case plan.Adopt:
			if apierrors.IsAlreadyExists(o.CreateError) {
				o.CreateError = nil
			}
		case SetImages:
			if refused(err) || webhookDown && o.Config.OpenRequest() == "" { // a request gets no answer by chance
				o.ImagesError, err = fmt.Errorf("writing the images: %w", err), nil
			}
		case Retag:
			o.Retagged, o.RetagError = true, err
		case plan.Create:
			switch pod, launched := change.Object.(*corev1.Pod); {
			case launched && err == nil && !slices.ContainsFunc(o.Pods, func(p *corev1.Pod) bool { return p.Name == pod.Name }):
				o.Pods = append(o.Pods, pod) // even if it has gone at once, as it must not be launched again
			case launched:
				o.LaunchError = err
			case apierrors.IsAlreadyExists(err):
				o.CreateError = fmt.Errorf("%w, and is not this config's: waiting for it to be deleted", err)
			case refused(err) || webhookDown:
				o.CreateError, err = err, nil
			}
		}
		if err != nil && !refused(err) {
			o.Failure = err
		}
	}
}

// refused tells the server's refusal, which the user should read, from a failure that says nothing about the config.
func refused(err error) bool {
	return plan.Refused(err) || apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err) || errors.Is(err, imagetag.ErrUnreadable)
}

// retryRefusals sets when to try again. What only a new spec can cure is not tried again.
func (d *decision) retryRefusals() {
	for _, err := range []error{d.CreateError, d.LaunchError, d.ImagesError} {
		if apierrors.IsAlreadyExists(err) {
			d.Within(leftoverPoll)
			return
		}
		if err != nil && !apierrors.IsInvalid(err) {
			d.Err = err
			return
		}
	}
}
