package measure

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

func (m *Measurer) prometheus(ctx context.Context, req *Request) (reading, error) {
	spec := req.Metric.Provider.Prometheus
	address := cmp.Or(spec.Address, m.config.PrometheusAddress)
	if address == "" {
		return reading{}, errors.New("the metric has no address, and the fleet no --prometheus-address")
	}
	s, err := m.site(req, address, spec.Insecure)
	if err != nil {
		return reading{}, err
	}
	if err := s.signIn(ctx, req, spec.Headers, spec.Authentication); err != nil {
		return reading{}, err
	}
	client, err := api.NewClient(api.Config{Address: address, Client: s.client()})
	if err != nil {
		return reading{}, err
	}
	server := &victoriaMetrics{Client: client}
	value, warnings, err := queryPrometheus(ctx, promv1.NewAPI(server), req)
	if err != nil {
		return reading{}, err
	}
	got, err := samples(value)
	if len(warnings) > 0 {
		got.metadata = map[string]string{"warnings": `"` + strings.Join(warnings, `", "`) + `"`}
	}
	if i := slices.IndexFunc(warnings, isFromStorage); i >= 0 {
		got.partial = errors.New(warnings[i])
	} else if server.partial {
		got.partial = errors.New("the server has set isPartial")
	}
	return got, err
}

// isFromStorage tells a store's failure, which has no fixed wording, from the engine's remarks on a query.
func isFromStorage(warning string) bool {
	return !strings.Contains(warning, "PromQL info") && !strings.Contains(warning, "PromQL warning")
}

// victoriaMetrics reads the field in which that server marks a partial answer, and which the library drops.
type victoriaMetrics struct {
	api.Client
	partial bool
}

func (v *victoriaMetrics) Do(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	response, body, err := v.Client.Do(ctx, request)
	var answer struct{ IsPartial bool }
	v.partial = json.Unmarshal(body, &answer) == nil && answer.IsPartial
	return response, body, err
}

func queryPrometheus(ctx context.Context, server promv1.API, req *Request) (_ model.Value, _ promv1.Warnings, err error) {
	spec := req.Metric.Provider.Prometheus
	if spec.RangeQuery == nil {
		return server.Query(ctx, spec.Query, time.Time{})
	}
	var span promv1.Range
	if span.Start, err = req.moment(ctx, spec.RangeQuery.Start); err != nil {
		return nil, nil, fmt.Errorf("rangeQuery.start: %w", err)
	}
	if span.End, err = req.moment(ctx, spec.RangeQuery.End); err != nil {
		return nil, nil, fmt.Errorf("rangeQuery.end: %w", err)
	}
	if span.Step, err = duration("rangeQuery.step", spec.RangeQuery.Step, 0); err != nil {
		return nil, nil, err
	}
	return server.QueryRange(ctx, spec.Query, span)
}

func (r *Request) moment(ctx context.Context, text string) (time.Time, error) {
	if err := r.exchange.reserve(ctx, evaluationMemory); err != nil {
		return time.Time{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, maxEvaluation, errTooSlow)
	defer cancel()
	return evaluate[time.Time](parseExpression(text, newMeter(ctx)), nil)
}

// samples flattens a vector or a matrix into one list.
func samples(value model.Value) (reading, error) {
	all, histograms := []float64{}, false
	switch value := value.(type) {
	case *model.Scalar:
		return numbers(float64(value.Value)), nil
	case model.Vector:
		for _, sample := range value {
			all, histograms = append(all, float64(sample.Value)), histograms || sample.Histogram != nil
		}
	case model.Matrix:
		for _, series := range value {
			histograms = histograms || len(series.Histograms) > 0
			for _, sample := range series.Values {
				all = append(all, float64(sample.Value))
			}
		}
	default:
		return reading{}, errors.New("the query gives neither a scalar, a vector nor a matrix")
	}
	if histograms {
		return reading{}, errors.New("the query gives native histograms; turn them into numbers, as histogram_quantile does")
	}
	return list(all), nil
}
