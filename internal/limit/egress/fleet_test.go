package egress

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAGuardedServerCannotBeRead(t *testing.T) {
	serve := func(handler http.Handler) string {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return server.URL
	}
	empty := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	replica := serve(Guard(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the request was served") })))
	behindProxy := serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		clear(r.Header)
		Guard(empty).ServeHTTP(w, r)
	}))
	client := &http.Client{Transport: NewTransport(Options{})}
	for url, want := range map[string]error{
		replica: ErrOwnPort, behindProxy: ErrOwnPort, serve(http.RedirectHandler(replica, http.StatusFound)): ErrOwnPort, serve(empty): nil,
	} {
		response, err := client.Get(url)
		if err == nil {
			response.Body.Close()
		}
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
