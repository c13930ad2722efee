package fleet_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/cespare/xxhash/v2"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

func (s scene) rollout(name string) *v1alpha1.Rollout {
	ro := &v1alpha1.Rollout{}
	testbed.Must(s.t, bed.Client.Get(s.t.Context(), client.ObjectKey{Namespace: s.Namespace, Name: name}, ro))
	return ro
}

// waitPods waits until a Rollout asks for so many pods of an image.
func (s scene) waitPods(name, image string, want int32) {
	s.t.Helper()
	testbed.Eventually(s.t, "the pods of "+image, func() error {
		var sets appsv1.ReplicaSetList
		testbed.Must(s.t, bed.Client.List(s.t.Context(), &sets, client.InNamespace(s.Namespace)))
		var got int32
		for _, set := range sets.Items {
			if set.OwnerReferences[0].Name == name && set.Spec.Template.Spec.Containers[0].Image == image {
				got += *set.Spec.Replicas
			}
		}
		if got != want {
			return fmt.Errorf("%s has %d", name, got)
		}
		return nil
	})
}

func (s scene) pauseHalfway() {
	for _, name := range s.load.Names {
		bed.Patch(s.t, s.rollout(name), `{"spec":{"replicas":2,"strategy":{"canary":{"steps":[{"setWeight":50},{"pause":{}}]}}}}`)
	}
	s.load.Release("web:2")
	for _, name := range s.load.Names {
		s.run("rollout status --until-paused --timeout 1m "+name, "")
		s.waitPods(name, "web:2", 1)
	}
}

func TestOneAbortCanBeLetThroughAFreeze(t *testing.T) {
	s := newScene(t, 2, 2)
	s.pauseHalfway()
	urgent, other := s.load.Names[0], s.load.Names[1]
	s.run("freeze", "frozen\n")
	s.run("rollout get "+other, "the fleet is frozen")
	s.run("rollout abort "+other, "The abort is NOT carried out")

	// An image that has come since the freeze must not slip out with the abort.
	s.load.Release("web:3")
	s.run("rollout abort --despite-freeze "+urgent, "Nothing but the abort")
	s.waitPods(urgent, "web:2", 0)
	s.waitPods(urgent, "web:1", 2)
	s.waitPods(urgent, "web:3", 0)
	s.waitPods(other, "web:2", 1)
}

// quarantine stores two strikes against a piece of work, as format 1 does.
func (s scene) quarantine(work string) {
	const note = "flotilla.dev/note"
	testbed.Eventually(s.t, "the strikes to be stored", func() error {
		lease := &coordinationv1.Lease{}
		testbed.Must(s.t, bed.Client.Get(s.t.Context(), client.ObjectKey{Namespace: s.Namespace, Name: "flotilla.assignment"}, lease))
		var stored struct{ Assignment map[string]json.RawMessage }
		testbed.Must(s.t, json.Unmarshal([]byte(lease.Annotations[note]), &stored))
		epoch, err := strconv.Atoi(string(stored.Assignment["epoch"]))
		testbed.Must(s.t, err)
		stored.Assignment["epoch"], stored.Assignment["strikes"] = fmt.Append(nil, epoch+1), fmt.Appendf(nil, `{%q:2}`, work)
		body, err := json.Marshal(stored.Assignment)
		testbed.Must(s.t, err)
		lease.Annotations[note] = fmt.Sprintf(`{"format":1,"checksum":"%x","assignment":%s}`, xxhash.Sum64(body), body)
		return bed.Client.Update(s.t.Context(), lease)
	})
}

func TestAQuarantineShowsOnItsObjectAndBlocksNoAbort(t *testing.T) {
	s := newScene(t, 1, 1)
	s.pauseHalfway()
	name := s.load.Names[0]
	s.quarantine(fmt.Sprintf("Rollout %s/%s generation %d", s.Namespace, name, s.rollout(name).Generation))
	pokes := 0
	testbed.Eventually(t, "the status and an Event to tell", func() error {
		pokes++
		bed.Patch(t, s.rollout(name), fmt.Sprintf(`{"metadata":{"annotations":{"poke":"%d"}}}`, pokes))
		told := slices.ContainsFunc(bed.Events(t, s.Namespace), func(e corev1.Event) bool { return e.Reason == "Quarantined" })
		if message := s.rollout(name).Status.Message; message != shard.QuarantineMessage || !told {
			return fmt.Errorf("the message is %q; an Event: %t", message, told)
		}
		return nil
	})
	s.run("rollout abort "+name, "aborted")
	s.waitPods(name, "web:2", 0)
	s.load.Release("web:1")
	s.load.WaitHealthy("web:1")
}
