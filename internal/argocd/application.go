// Package argocd holds Argo CD's conventions, on which the Application controller and the commands must agree: sync options,
// hooks, tracking marks, globs and repository URLs. It does no I/O.
package argocd

import (
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

// Running reports whether app has an operation that has begun and not ended.
func Running(app *v1alpha1.Application) bool {
	return app.Status.OperationState != nil && !app.Status.OperationState.Phase.Completed()
}

// Operating is [Running], or an operation that has been requested and has yet to begin.
func Operating(app *v1alpha1.Application) bool { return app.Operation != nil || Running(app) }

// Busy reports whether app has an operation or its deletion ahead of it.
func Busy(app *v1alpha1.Application) bool { return Operating(app) || app.DeletionTimestamp != nil }

// Skipped reports whether Argo CD has been told to leave app alone. It takes a value that does not parse for false.
func Skipped(app metav1.Object) bool {
	skip, _ := strconv.ParseBool(app.GetAnnotations()[v1alpha1.AnnotationSkipReconcile])
	return skip
}
