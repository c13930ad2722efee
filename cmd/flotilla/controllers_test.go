package main

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/flotilla-dev/flotilla/internal/cli/run"
	"github.com/flotilla-dev/flotilla/shard"
)

// No flags are bound here, so each controller gets the zero value of its Options, as from a program of someone else's.
func TestControllersRegisterWithZeroOptions(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	fleet, err := shard.New(&rest.Config{Host: server.URL}, shard.Options{Namespace: "default", Fleet: "zero", Name: "a"})
	if err != nil {
		t.Fatal(err)
	}
	for _, controller := range controllers() {
		if err := controller.Register(fleet, run.Common{}); err != nil {
			t.Errorf("%s: %v", controller.Name, err)
		}
	}
}
