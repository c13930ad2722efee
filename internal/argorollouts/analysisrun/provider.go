package analysisrun

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

type provider struct {
	field, label   string
	set, supported bool
}

// providers returns those that are set.
func providers(p v1alpha1.MetricProvider) []provider {
	all := []provider{
		{"prometheus", "Prometheus", p.Prometheus != nil, true},
		{"web", "Web", p.Web != nil, true},
		{"job", "Job", p.Job != nil, true},
		{"datadog", "Datadog", p.Datadog != nil, true},
		{"newRelic", "NewRelic", p.NewRelic != nil, true},
		{"cloudWatch", "CloudWatch", p.CloudWatch != nil, false},
		{"graphite", "Graphite", p.Graphite != nil, false},
		{"influxdb", "Influxdb", p.Influxdb != nil, false},
		{"kayenta", "Kayenta", p.Kayenta != nil, false},
		{"skywalking", "skywalking", p.SkyWalking != nil, false},
		{"wavefront", "Wavefront", p.Wavefront != nil, false},
	}
	for _, name := range slices.Sorted(maps.Keys(p.Plugin)) {
		all = append(all, provider{fmt.Sprintf("plugin[%s]", name), "RPCPlugin", true, false})
	}
	return slices.DeleteFunc(all, func(p provider) bool { return !p.set })
}

// ProviderType names a metric's provider for the `type` label of Prometheus series.
func ProviderType(p v1alpha1.MetricProvider) string {
	if set := providers(p); len(set) > 0 {
		return set[0].label
	}
	return "Unknown Provider"
}

// CheckProvider wants exactly one provider, and one that is supported.
func CheckProvider(p v1alpha1.MetricProvider) error {
	switch set := providers(p); {
	case len(set) == 0:
		return errors.New("no provider specified")
	case len(set) > 1:
		return errors.New("multiple providers specified")
	case !set[0].supported:
		return fmt.Errorf("provider.%s is not supported; use prometheus, web, job, datadog or newRelic", set[0].field)
	case p.Prometheus != nil && p.Prometheus.Authentication.Sigv4 != v1alpha1.Sigv4Config{},
		p.Web != nil && p.Web.Authentication.Sigv4 != v1alpha1.Sigv4Config{}:
		return fmt.Errorf("provider.%s.authentication.sigv4 is not supported; use a signing proxy", set[0].field)
	}
	return nil
}
