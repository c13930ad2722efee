package ownership

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"syscall"
)

// A way is what the network does with one process's probes.
type way int32

const (
	open way = iota
	// dropped lets none through, and tells nobody.
	dropped
	// rejected refuses each, as if its member were dead.
	rejected
	ways
)

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// probe carries a probe to the newest process of a name. So of two with one name, the older seems gone.
func (p *process) probe(request *http.Request) (*http.Response, error) {
	var target *process
	for _, other := range slices.Backward(p.sim.all()) {
		if other.name == request.URL.Hostname() && !other.exited.Load() {
			target = other
			break
		}
	}
	switch way := way(p.way.Load()); {
	case way == dropped || way == open && target != nil && target.weather() == stalled:
		<-request.Context().Done()
		return nil, request.Context().Err()
	case way == rejected || target == nil:
		return nil, syscall.ECONNREFUSED
	}
	answer := httptest.NewRecorder()
	target.probes.ServeHTTP(answer, request)
	return answer.Result(), nil
}
