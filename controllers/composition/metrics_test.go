package composition

import (
	"errors"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
)

func TestASecondRegistrationIsAnError(t *testing.T) {
	registry := prometheus.NewRegistry()
	for _, taken := range []bool{false, true} {
		_, err := newMetrics(registry, nil, nil)
		if _, got := errors.AsType[prometheus.AlreadyRegisteredError](err); got != taken {
			t.Errorf("with the series taken: %v, the error is %v", taken, err)
		}
	}
}
