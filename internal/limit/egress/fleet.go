package egress

import (
	"errors"
	"net/http"
)

// Header marks the requests that go where a user says, and a replica's refusal of them. No list of addresses could
// know every name, Service and proxy that leads to a replica.
const Header = "Flotilla-Egress"

const refused = "refused"

// ErrOwnPort is the refusal of a replica's port, whose metrics name the objects of all namespaces.
var ErrOwnPort = errors.New("the fleet's own port is refused")

// marking keeps requests from reading a server behind Guard.
type marking struct{ next http.RoundTripper }

func (t marking) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set(Header, "true")
	response, err := t.next.RoundTrip(request)
	if err == nil && response.Header.Get(Header) == refused {
		_ = response.Body.Close()
		return nil, ErrOwnPort
	}
	return response, err
}

// Guard refuses what comes through [NewTransport]. It marks every answer, as a proxy may have dropped the request's mark.
func Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set(Header, refused)
		if request.Header.Get(Header) != "" {
			http.Error(w, ErrOwnPort.Error(), http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, request)
	})
}
