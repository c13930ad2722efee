package compare

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/deletion"
)

// guard gives a comparison and its items the guards that their deletions must pass.
func (s *Subject) guard(c *Comparison) {
	c.Guards = &deletion.Guards{
		App: s.App, Instance: s.Instance, Tracking: s.Settings.Tracking, Home: s.Cluster.Server == v1alpha1.InClusterServer,
		Objects: func(yield func(desired, live *unstructured.Unstructured) bool) {
			for i := range c.Items {
				if !yield(c.Items[i].Desired, c.Items[i].Live) {
					return
				}
			}
		},
	}
	for i := range c.Items {
		c.Items[i].Guards = c.Guards
	}
}

// Prune says what a sync that prunes, and has these options, would do with a surplus object.
func (i Item) Prune(options argocd.Options) deletion.Verdict {
	return i.Guards.Decide(deletion.Request{Order: deletion.Order{Cause: deletion.Prune, Prune: true, Options: options}, Live: i.Live})
}

// Disowned reports whether the object has left the sources and is no longer the Application's, in spite of its mark.
func (i Item) Disowned() bool { return i.Surplus() && i.Prune(nil).Outcome == deletion.Disown }
