package measure

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/mask"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// ErrUnreadable is wrapped by a failure to read a Secret that says nothing about the Secret, and so is no measurement.
var ErrUnreadable = errors.New("cannot read a Secret for now")

// A Request is a metric with its Secrets filled in.
type Request struct {
	Metric v1alpha1.Metric
	// shown has masks in their place.
	shown   v1alpha1.Metric
	account Account
	secrets mask.Secrets

	namespace string
	exchange  exchange
}

// Prepare reads the Secrets that a metric needs. The request is never nil, and can mask the error.
func (m *Measurer) Prepare(ctx context.Context, c client.Reader, run *v1alpha1.AnalysisRun, metric analysisrun.Metric) (*Request, error) {
	req := &Request{shown: metric.Spec, namespace: run.Namespace}
	room, read := analysisrun.ArgumentRoom(&run.Spec), 0
	values, err := analysisrun.ArgValues(run.Spec.Args, func(ref v1alpha1.SecretKeyRef) (string, error) {
		data, err := readSecret(ctx, c, run.Namespace, ref.Name)
		value, ok := data[ref.Key]
		if err == nil && !ok {
			err = fmt.Errorf("key '%s' does not exist in secret '%s'", ref.Key, ref.Name)
		}
		if read += len(value); read > room {
			return "", fmt.Errorf("the arguments from Secrets are longer than %d bytes, the limit for a run of %d metrics", room, len(run.Spec.Metrics))
		}
		req.secrets.Add(string(value))
		return string(value), err
	})
	if err != nil {
		return req, err
	}
	if req.Metric, err = values.ExpandMetric(metric.Source, room); err != nil {
		return req, err
	}
	switch provider := req.Metric.Provider; {
	case provider.Datadog != nil:
		req.account, err = m.datadogAccount(ctx, c, run.Namespace, provider.Datadog.SecretRef)
	case provider.NewRelic != nil:
		req.account, err = m.newRelicAccount(ctx, c, provider.NewRelic.Profile)
	}
	req.secrets.Add(req.account.APIKey)
	req.secrets.Add(req.account.AppKey)
	return req, err
}

type secretData map[string][]byte

// text ignores the newline that `echo | base64` leaves.
func (d secretData) text(key string) string { return strings.TrimSpace(string(d[key])) }

func readSecret(ctx context.Context, c client.Reader, namespace, name string) (secretData, error) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, fmt.Errorf("%q is not the name of a Secret", name)
	}
	var secret corev1.Secret
	switch err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &secret); {
	case err == nil:
		return secret.Data, nil
	case apierrors.IsNotFound(err) || plan.Refused(err):
		return nil, fmt.Errorf("in namespace %s: %w", namespace, err)
	default:
		return nil, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
}

// Failure is the measurement that ends in err.
func (r *Request) Failure(err error) v1alpha1.Measurement {
	now := metav1.Now().Rfc3339Copy()
	return v1alpha1.Measurement{Phase: v1alpha1.AnalysisPhaseError, Message: r.shownText(err.Error()), StartedAt: &now, FinishedAt: &now}
}

// shownText masks a text before it cuts it, and keeps nothing of the answer alive.
func (r *Request) shownText(text string) string {
	return strings.Clone(plan.Shorten(r.secrets.Mask(text), maxText))
}
