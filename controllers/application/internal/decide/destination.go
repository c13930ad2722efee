package decide

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
)

// The notes in which an operation keeps its destination. Argo CD's schema has no field for it.
const (
	infoServer    = "Destination server"
	infoNamespace = "Destination namespace"
)

// reasonMoved begins the reason for ending an operation whose destination has changed.
const reasonMoved = "the destination has changed"

// noteDestination notes in app's requested operation where it is to write.
func noteDestination(app *v1alpha1.Application, secrets []*corev1.Secret) {
	to, ok := resolve(app.Spec.Destination, secrets)
	if !ok {
		to.Server = ""
	}
	others := slices.DeleteFunc(slices.Clone(app.Operation.Info), func(i v1alpha1.Info) bool { return i.Name == infoServer || i.Name == infoNamespace })
	app.Operation.Info = slices.Concat(others, []v1alpha1.Info{{Name: infoServer, Value: to.Server}, {Name: infoNamespace, Value: to.Namespace}})
}

// destinationOf returns where an operation writes, if that was noted when it began.
func destinationOf(state *v1alpha1.OperationState) (to v1alpha1.ApplicationDestination, known bool) {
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

// resolve returns a destination by its server, so that two ways of naming one cluster are equal.
// One that cannot be resolved keeps its name, and ok is false.
func resolve(dest v1alpha1.ApplicationDestination, secrets []*corev1.Secret) (_ v1alpha1.ApplicationDestination, ok bool) {
	cluster, err := settings.ResolveCluster(dest, secrets, true)
	if err != nil {
		return v1alpha1.ApplicationDestination{Server: cmp.Or(strings.TrimRight(dest.Server, "/"), dest.Name), Namespace: dest.Namespace}, false
	}
	return v1alpha1.ApplicationDestination{Server: cluster.Server, Namespace: dest.Namespace}, true
}

// MovedFrom returns where the running operation has written, if that is no longer the destination. A Secret that has
// gone is no change.
func MovedFrom(app *v1alpha1.Application, secrets []*corev1.Secret) (from v1alpha1.ApplicationDestination, moved bool) {
	if !argocd.Running(app) {
		return from, false
	}
	from, known := destinationOf(app.Status.OperationState)
	to, ok := resolve(app.Spec.Destination, secrets)
	return from, known && to != from && (ok || app.Spec.Destination != app.Status.Sync.ComparedTo.Destination)
}

// repeatAfterMove asks again for a sync that a move has ended. An automated one is left to the policy. One whose
// sources have changed too is not repeated, since its revision might deploy the old sources to the new place.
func repeatAfterMove(app *v1alpha1.Application) {
	state, compared := app.Status.OperationState, app.Status.Sync.ComparedTo
	sameSources := equality.Semantic.DeepEqual(app.Spec.Sources, compared.Sources) &&
		(app.Spec.MultiSource() || equality.Semantic.DeepEqual(app.Spec.Source, &compared.Source))
	if endedByMove(state) && app.Operation == nil && app.DeletionTimestamp == nil && !byPolicy(state) && sameSources {
		app.Operation = state.Operation.DeepCopy()
	}
}

// awaitsComparison holds a new operation back until the results of one that a move has ended have been reported.
func awaitsComparison(app *v1alpha1.Application) bool {
	state := app.Status.OperationState
	return state != nil && endedByMove(state) && app.Status.Sync.ComparedTo.Destination != app.Spec.Destination
}

// endedByMove reports whether an operation has been ended because its destination changed.
func endedByMove(state *v1alpha1.OperationState) bool {
	return state.Phase.Completed() && strings.HasPrefix(state.Message, "Operation terminated: "+reasonMoved)
}

// elsewhere reports whether the last operation says nothing of current's destination, which is then due a full sync.
// Without selfHeal a mere change of the destination starts none, as under Argo CD.
func elsewhere(app *v1alpha1.Application, current Target) bool {
	last := app.Status.OperationState
	from, known := destinationOf(last)
	return endedByMove(last) || (known && from != current.Destination && app.Spec.AutoSync().SelfHeal)
}
