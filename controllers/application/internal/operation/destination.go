package operation

import (
	"slices"
	"strings"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

// The notes in which an operation keeps its destination. Argo CD's schema has no field for it.
const (
	infoServer    = "Destination server"
	infoNamespace = "Destination namespace"
)

// Moved begins the reason for ending an operation whose destination has changed.
const Moved = "the destination has changed"

// SetDestination notes where app's requested operation is to write. The destination names its server.
func SetDestination(app *v1alpha1.Application, to v1alpha1.ApplicationDestination) {
	others := slices.DeleteFunc(slices.Clone(app.Operation.Info), func(i v1alpha1.Info) bool { return i.Name == infoServer || i.Name == infoNamespace })
	app.Operation.Info = slices.Concat(others, []v1alpha1.Info{{Name: infoServer, Value: to.Server}, {Name: infoNamespace, Value: to.Namespace}})
}

// Destination returns where an operation writes, if that was noted when it began.
func Destination(state *v1alpha1.OperationState) (to v1alpha1.ApplicationDestination, known bool) {
	for _, info := range state.Operation.Info {
		switch info.Name {
		case infoServer:
			to.Server = info.Value
		case infoNamespace:
			to.Namespace = info.Value
		}
	}
	return to, to.Server != ""
}

// EndedByMove reports whether an operation has been ended because its destination changed.
func EndedByMove(state *v1alpha1.OperationState) bool {
	return state.Phase.Completed() && strings.HasPrefix(state.Message, "Operation terminated: "+Moved)
}

// elsewhere reports whether the last operation says nothing of current's destination, which is then due a full sync.
// Without selfHeal a mere change of the destination starts none, as under Argo CD.
func elsewhere(app *v1alpha1.Application, current Target) bool {
	last := app.Status.OperationState
	from, known := Destination(last)
	return EndedByMove(last) || (known && from != current.Destination && app.Spec.AutoSync().SelfHeal)
}
