package egress

import (
	"errors"
	"net/http"
)

// header marks the requests that go where a user says, and a replica's refusal of them. No list of addresses could
// know every name, Service and proxy that leads to a replica.
const header, refused = "Flotilla-Egress", "refused"

// ErrOwnPort is the refusal of a replica's port, whose metrics name the objects of all namespaces.
var ErrOwnPort = errors.New("the fleet's own port is refused")

// Transport keeps requests from reading a server behind Guard.
type Transport struct{ Next http.RoundTripper }

// RoundTrip implements http.RoundTripper.
func (t Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set(header, "true")
	response, err := t.Next.RoundTrip(request)
	if err == nil && response.Header.Get(header) == refused {
		_ = response.Body.Close()
		return nil, ErrOwnPort
	}
	return response, err
}

// Guard refuses what comes through a Transport. It marks every answer, as a proxy may have dropped the request's mark.
func Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set(header, refused)
		if request.Header.Get(header) != "" {
			http.Error(w, ErrOwnPort.Error(), http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, request)
	})
}
