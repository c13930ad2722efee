package election_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/flotilla-dev/flotilla/election"
)

// Each process joins the fleet, and reports who else is in it for as long as its term lasts.
func Example() {
	config, err := rest.InClusterConfig()
	if err != nil {
		log.Fatal(err)
	}
	member, err := election.NewMember(election.Options{
		Leases: kubernetes.NewForConfigOrDie(config).CoordinationV1().Leases("crew"),
		Fleet:  "crew", Name: os.Getenv("HOSTNAME"), Timings: election.DefaultTimings(),
	})
	if err != nil {
		log.Fatal(err)
	}
	member.Run(context.Background(), func(ctx context.Context, term *election.Term) {
		for view := range member.Views(ctx) {
			log.Printf("%d members; leading: %t", len(view.Members), view.Leader == term.ID())
		}
	})
}

// A write without a permit is never sent. Pass a context from [election.WithPermit] to let it through.
func ExampleGate() {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	gated, err := election.Gate(&rest.Config{Host: server.URL})
	if err != nil {
		panic(err)
	}
	err = kubernetes.NewForConfigOrDie(gated).CoreV1().Pods("shop").Delete(context.Background(), "cart", metav1.DeleteOptions{})
	fmt.Println(errors.Is(err, election.ErrGateClosed))
	// Output: true
}
