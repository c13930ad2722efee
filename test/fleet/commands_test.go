package fleet_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

func TestStatusAndOwner(t *testing.T) {
	s := newScene(t, 2, 6)
	namespace, settled := s.load.Namespace, s.settled()
	testbed.Eventually(t, "the counts", func() error {
		var status shard.Status
		testbed.Must(t, json.Unmarshal([]byte(bed.Flotilla(t, "status", "-n", namespace, "-o", "json").Stdout), &status))
		if count := status.Members[0].Objects["Rollout"] + status.Members[1].Objects["Rollout"]; count != 6 {
			return fmt.Errorf("the members count %d Rollouts", count)
		}
		return nil
	})
	text := bed.Flotilla(t, "status", "--fleet-namespace", namespace).Stdout
	for _, want := range []string{"Leader:  " + settled.Leader, "1024 held, 0 moving, 0 unowned", namespace + "-0", namespace + "-1", "███", "Rollout="} {
		if !strings.Contains(text, want) {
			t.Errorf("the status lacks %q:\n%s", want, text)
		}
	}

	want := fmt.Sprintf("slot %d, held by %s\n", shard.Slot(&metav1.ObjectMeta{Namespace: namespace, Name: "web0"}), testbed.OwnerOf(settled, namespace, "web0"))
	for _, subject := range []string{"rollout/web0", "ro/web0", "Rollout/web0", "rollouts.argoproj.io/web0"} {
		if got := bed.Flotilla(t, "owner", subject, "-n", namespace); got.Stdout != subject+" is in "+want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
	for _, replica := range s.Live() {
		replica.Terminate()
		testbed.Must(t, replica.Wait(t.Context()))
		if log := replica.Log(); strings.Contains(log, "controller is not held") {
			t.Errorf("the log tells of a hold that there never was:\n%s", log)
		}
	}
	if got := bed.Flotilla(t, "owner", "ro/web0", "-n", namespace); got.Code != 1 || !strings.Contains(got.Stderr, "no replica holds") {
		t.Errorf("with the fleet down: %+v", got)
	}
}

func TestErrorsSayWhatToChange(t *testing.T) {
	t.Parallel()
	nobody, err := bed.KubeconfigFor("nobody")
	testbed.Must(t, err)
	for command, want := range map[string]string{
		"run --controllers rollouts":                      `no controller "rollouts"; choose from`,
		"run --lease-duration 4s":                         "a quarter of the lease duration",
		"run --name Not_A_Name":                           "--name",
		"run --instance-id a.b":                           "--instance-id",
		"run --log-format xml":                            "choose text or json",
		"run --listen nowhere":                            "give --listen",
		"run --wokers 3":                                  "flotilla run --help",
		"run --listen 127.0.0.1:0 --kubeconfig " + nobody: "grant the fleet's user: get, list, watch, create, update, delete on leases",
		"status --instance-id absent":                     `no Lease of a fleet "flotilla-absent"`,
		"status --kubeconfig " + nobody:                   "--fleet-namespace",
		"dc stauts web":                                   `unknown command "stauts"`,
		"owner web":                                       "KIND/NAME",
		"owner rolout/web":                                `no kind "rolout"`,
		"owner rollout/absent":                            `"absent" not found`,
	} {
		if got := bed.Flotilla(t, strings.Fields(command)...); got.Code != 1 || !strings.Contains(got.Stderr, want) {
			t.Errorf("%s: got %+v, want %q", command, got, want)
		}
	}
}
