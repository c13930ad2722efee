// Package measure asks providers for a metric's value, and judges it by the metric's conditions.
package measure

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/limit"
)

const (
	maxTimeout  = 10 * time.Minute
	maxMetadata = 8 << 10
	// maxText is as much of a value or a message as a status keeps.
	maxText = 1 << 10
)

// Config is what the operator provides for all runs.
type Config struct {
	// Namespace holds the Secrets of Datadog and New Relic.
	Namespace string
	// PrometheusAddress serves the metrics that name none.
	PrometheusAddress string
	// Datadog serves the metrics that name no Secret, if it has both keys.
	Datadog Account
	// Memory is the replica's budget.
	Memory *limit.Memory
}

// An Account is a provider's address and keys.
type Account struct {
	Address, APIKey, AppKey string
	ID                      int64
}

// A Measurer takes measurements. Any number may be asked for at once: they wait for their turn with a provider, and for memory.
type Measurer struct {
	config           Config
	limits           *limits
	secure, insecure http.RoundTripper
}

// New returns a measurer with connections of its own.
func New(config Config) *Measurer {
	return &Measurer{config: config, limits: newLimits(config.Memory), secure: newTransport(false), insecure: newTransport(true)}
}

// Take measures once. Whatever goes wrong is a measurement in Error, and no Secret of the request shows in it.
func (m *Measurer) Take(ctx context.Context, req *Request) (measurement v1alpha1.Measurement) {
	started := metav1.Now().Rfc3339Copy()
	req.exchange = exchange{limits: m.limits, namespace: req.namespace}
	defer req.exchange.release()
	defer func() {
		if cause := recover(); cause != nil {
			measurement = req.Failure(fmt.Errorf("panic: %v", cause))
		}
		measurement.StartedAt, measurement.FinishedAt = &started, new(metav1.Now().Rfc3339Copy())
	}()
	got, err := m.read(ctx, req)
	if err != nil {
		return req.Failure(err)
	}
	if measurement.Phase, measurement.Message, err = req.judge(ctx, got.results...); err != nil {
		measurement = req.Failure(err)
	} else if got.partial != nil && measurement.Phase == v1alpha1.AnalysisPhaseSuccessful {
		measurement = req.Failure(fmt.Errorf("the answer is partial: %w", got.partial))
	}
	measurement.Value, measurement.Metadata = req.shownText(got.value), got.metadata
	for key, text := range got.metadata {
		if got.metadata[key] = req.secrets.Mask(text); len(got.metadata[key]) > maxMetadata {
			got.metadata[key] = fmt.Sprintf("left out: longer than %d bytes", maxMetadata)
		}
	}
	return measurement
}

func (m *Measurer) read(ctx context.Context, req *Request) (reading, error) {
	read, timeout, err := m.provider(req)
	if err != nil {
		return reading{}, err
	}
	if timeout <= 0 || timeout > maxTimeout {
		return reading{}, fmt.Errorf("the timeout must be positive and at most %s", maxTimeout)
	}
	req.exchange.timeout = timeout
	got, err := read(ctx, req)
	if err != nil && req.exchange.timedOut() {
		return got, fmt.Errorf("no answer within %s", timeout)
	}
	if errors.Is(err, errTooLong) {
		return got, errTooLong
	}
	// The URL is left out, as it may hold a Secret in any encoding.
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return got, fmt.Errorf("the request failed: %w", failed.Err)
	}
	return got, err
}

func (m *Measurer) provider(req *Request) (read func(context.Context, *Request) (reading, error), timeout time.Duration, err error) {
	switch p := req.Metric.Provider; {
	case p.Prometheus != nil:
		return m.prometheus, seconds(p.Prometheus.Timeout, 30), nil
	case p.Web != nil:
		return m.web, seconds(&p.Web.TimeoutSeconds, 10), nil
	case p.NewRelic != nil:
		return m.newRelic, seconds(p.NewRelic.Timeout, nrqlTimeout) + nerdGraphSlack, nil
	case p.Datadog != nil:
		timeout, err = duration("requestTimeout", p.Datadog.RequestTimeout, 10*time.Second)
		return m.datadog, timeout, err
	}
	return nil, 0, errors.New("the provider takes no query")
}

// seconds keeps a value that is out of range so, without overflowing.
func seconds(value *int64, fallback int64) time.Duration {
	switch {
	case value == nil || *value == 0:
		return time.Duration(fallback) * time.Second
	case *value < 0 || *value > int64(maxTimeout.Seconds()):
		return 2 * maxTimeout
	}
	return time.Duration(*value) * time.Second
}

func duration(field string, text v1alpha1.DurationString, fallback time.Duration) (time.Duration, error) {
	if text == "" && fallback > 0 {
		return fallback, nil
	}
	d, err := text.Duration()
	if err != nil || d <= 0 {
		return 0, fmt.Errorf("%s %q is not a duration such as 30s or 5m", field, text)
	}
	return d, nil
}
