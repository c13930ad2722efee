package application

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/shard"
)

type (
	// invalidError is a fault of the Application's spec, its project or the settings.
	invalidError struct{ error }
	// renderError is a fault of the sources. The cluster can still be read.
	renderError struct{ error }
	// refusal is a failure of our own making that no repetition would mend.
	refusal struct{ error }
)

func (e renderError) Unwrap() error { return e.error }

// pending reports whether err only says that something is under way, which will wake the Application.
func pending(err error) bool {
	return errors.Is(err, source.ErrPending) || errors.Is(err, live.ErrPending) || errors.Is(err, live.ErrShort)
}

// inconclusive reports an error that says nothing about the Application, and so ends the reconcile without a decision.
func inconclusive(ctx context.Context, err error) bool {
	return pending(err) || shard.Interrupted(ctx, err) || apierrors.IsConflict(err)
}

// classify sorts an error for a decision. It returns nil for nil.
func classify(err error) *decide.Fault {
	if fault, sorted := errors.AsType[*decide.Fault](err); sorted || err == nil {
		return fault
	}
	return &decide.Fault{Err: err, Cause: causeOf(err), Final: final(err), Passing: passing(err)}
}

func causeOf(err error) decide.Cause {
	switch {
	case errors.As(err, &invalidError{}):
		return decide.InvalidSpec
	case errors.Is(err, source.ErrUnreachable):
		return decide.RepositoryDown
	case errors.As(err, &renderError{}):
		return decide.BadSources
	case errors.Is(err, live.ErrUnreachable):
		return decide.ClusterDown
	case errors.As(err, &compare.Fault{}):
		return decide.BadManifests
	case errors.Is(err, errUnserved):
		return decide.Unserved
	case errors.Is(err, errLater):
		return decide.Later
	case stale(err):
		return decide.Stale
	case refused(err):
		return decide.Refused
	}
	return 0
}

// final reports whether err ends the attempt. Other errors may pass by themselves.
func final(err error) bool {
	switch {
	case errors.As(err, &invalidError{}), errors.Is(err, errTooLarge), errors.As(err, &compare.Fault{}):
		return true
	case errors.As(err, &renderError{}):
		transient := []error{source.ErrUnreachable, render.ErrWorker, source.ErrDestination, source.ErrUndiscovered, live.ErrDiscovery}
		return !slices.ContainsFunc(transient, func(cause error) bool { return errors.Is(err, cause) })
	}
	// A verdict on a manifest is its task's result. What comes here is about a read, or about our bookkeeping.
	return refused(err) && !serverError(err)
}

// refused reports whether err is a verdict on a write. Anything else leaves its outcome open, and is tried again.
func refused(err error) bool {
	var status apierrors.APIStatus
	if errors.As(err, &refusal{}) || errors.Is(err, apply.ErrNoPatch) {
		return true
	}
	return errors.As(err, &status) && !stale(err) && !passing(err)
}

// passing reports an answer that tells of the server's own trouble, or of a token, watch or list that has expired. A 500
// can also be a verdict: a failing webhook, a field that the schema lacks, and an object too large for etcd all get one.
func passing(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return false
	}
	answer := status.Status()
	says := func(text string) bool { return strings.Contains(answer.Message, text) }
	if answer.Code == http.StatusInternalServerError && !apierrors.IsServerTimeout(err) {
		return (answer.Reason == metav1.StatusReasonInternalError || says("etcdserver:")) && !says("webhook") && !says("too large")
	}
	return serverError(err) || slices.Contains([]int32{
		http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusGone, http.StatusTooManyRequests,
	}, answer.Code)
}

// serverError reports any 5xx answer. It does not prove that a write was not stored.
func serverError(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status) && status.Status().Code >= http.StatusInternalServerError
}

// stale reports whether a write failed because the object was not as it had been read.
func stale(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
