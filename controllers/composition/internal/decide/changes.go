package decide

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/eno/ledger"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// The changes of the synthesis queue. An Edit is run on the live ledger, as often as the compare-and-swap takes.
type (
	// UpdateLedger has an Event for the Synthesizer if it is this edit that halts its rollout.
	UpdateLedger struct {
		Synthesizer *enov1.Synthesizer
		Edit        func(*ledger.Ledger) (halt plan.Event)
	}
	// TakeTicket is a conflict unless the live Synthesizer has the ticket's revision, and Edit takes it.
	TakeTicket struct {
		Ticket ledger.Ticket
		Edit   func(*ledger.Ledger) (taken bool)
	}
	// Started counts a synthesis that the new status starts.
	Started struct {
		UUID  string
		Cause Cause
	}
	// Ended counts a synthesis that the new status ends.
	Ended struct{ UUID, Result string }
)

func (UpdateLedger) String() string { return "update the ledger" }
func (TakeTicket) String() string   { return "take a ticket from the ledger" }
func (c Started) String() string    { return "start synthesis " + c.UUID }
func (c Ended) String() string      { return fmt.Sprintf("end synthesis %s as %s", c.UUID, c.Result) }

// The changes of the resources queue.
type (
	// ApplyResource is a server-side apply.
	ApplyResource struct{ Desired *unstructured.Unstructured }
	// ReplaceResource overwrites Live, unless that has changed.
	ReplaceResource struct{ Desired, Live *unstructured.Unstructured }
	// DeleteResource gives no propagation policy. As under Eno, what the object or its kind would orphan stays.
	DeleteResource struct{ Live *unstructured.Unstructured }
	// PatchSliceStatus changes a slice's status, unless the slice has changed.
	PatchSliceStatus struct {
		Slice    *enov1.ResourceSlice
		From, To enov1.ResourceSliceStatus
	}
	// SetWriteMode sets a slice's [WriteModeAnnotation].
	SetWriteMode struct {
		Slice *enov1.ResourceSlice
		Mode  string
	}
)

func (c ApplyResource) String() string    { return "apply " + apply.KeyOf(c.Desired).String() }
func (c ReplaceResource) String() string  { return "replace " + apply.KeyOf(c.Desired).String() }
func (c DeleteResource) String() string   { return "delete " + apply.KeyOf(c.Live).String() }
func (c PatchSliceStatus) String() string { return "patch the status of " + plan.Describe(c.Slice) }
func (c SetWriteMode) String() string     { return "set the write mode of " + plan.Describe(c.Slice) }

// The changes that let a deletion end.
type (
	// RemoveFinalizer takes Eno's finalizer off an object, unless that has gone.
	RemoveFinalizer struct{ Object client.Object }
	// LabelSymphonyDeleting gives a Composition the label [resource.SymphonyDeleting], unless it has gone.
	LabelSymphonyDeleting struct{ Composition metav1.ObjectMeta }
	// RecreateNamespace creates a namespace and deletes it again.
	RecreateNamespace string
)

func (c RemoveFinalizer) String() string   { return "remove the finalizer of " + plan.Describe(c.Object) }
func (c RecreateNamespace) String() string { return "create and delete Namespace " + string(c) }
func (c LabelSymphonyDeleting) String() string {
	return "label Composition " + c.Composition.Name + " with " + resource.SymphonyDeleting
}
