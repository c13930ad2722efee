package fleet

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/spf13/pflag"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

func TestSilenceIsJudgedByTheAPIServersClock(t *testing.T) {
	for _, c := range []struct{ behind, silent time.Duration }{{0, 0}, {0, time.Hour}, {time.Hour, 0}, {-2 * time.Hour, time.Hour}} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			now := time.Now().Add(-c.behind)
			w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(coordinationv1.LeaseList{Items: []coordinationv1.Lease{{
				ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: "flotilla.member.a"},
				Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("a_1m15s_x"), RenewTime: &metav1.MicroTime{Time: now.Add(-c.silent)}},
			}}})
		}))
		t.Cleanup(server.Close)
		cluster, flags := kube.NewFlags(), pflag.NewFlagSet("", pflag.ContinueOnError)
		cluster.AddFlags(flags)
		if err := flags.Parse([]string{"--server", server.URL, "--namespace", "fleet"}); err != nil {
			t.Fatal(err)
		}
		status, err := Status(t.Context(), cluster, "", "fleet")
		if err != nil || len(status.Members) != 1 || status.Members[0].Expired != (c.silent > 0) {
			t.Errorf("silent for %s, on a server that is %s behind: %+v, %v", c.silent, c.behind, status.Members, err)
		}
	}
}
