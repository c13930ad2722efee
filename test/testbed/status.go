package testbed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/flotilla-dev/flotilla/shard"
)

// Status returns what the Leases of a fleet with no instance id say.
func (f *Fleet) Status(ctx context.Context) (shard.Status, error) {
	api, err := coordinationv1.NewForConfig(f.cluster.Config)
	if err != nil {
		return shard.Status{}, err
	}
	return shard.ReadStatus(ctx, api.Leases(f.Namespace), "flotilla")
}

// WaitSettled is WaitBalanced, but also waits until the live replicas are the only members
// and no slot is on its way. It returns the status that it found.
func (f *Fleet) WaitSettled(ctx context.Context) (status shard.Status, err error) {
	err = Poll(ctx, func() (err error) {
		if err = errors.Join(f.Crashed(), f.Balanced(ctx)); err != nil {
			return err
		}
		if status, err = f.Status(ctx); err != nil {
			return err
		}
		if status.Leader == "" || len(status.Members) != len(f.Live()) || status.Moving+status.Unowned > 0 {
			return fmt.Errorf("leader %q, %d members, %d slots moving, %d unowned", status.Leader, len(status.Members), status.Moving, status.Unowned)
		}
		return nil
	})
	return status, err
}

// OwnerOf returns the name of the member that holds a root's slot, or nothing.
func OwnerOf(status shard.Status, namespace, name string) string {
	if member, _ := status.Holder(shard.Slot(&metav1.ObjectMeta{Namespace: namespace, Name: name})); member != nil {
		return member.Name
	}
	return ""
}

// Writes returns the writes, Leases aside, that the fleet's replicas have sent since a time, accepted or not.
func (f *Fleet) Writes(since time.Time) ([]Request, error) {
	replicas := f.All()
	return f.cluster.Audit(func(r Request) bool {
		return r.Received.After(since) && r.Resource != "leases" && r.Resource != "selfsubjectaccessreviews" &&
			!slices.Contains([]string{"get", "list", "watch"}, r.Verb) &&
			slices.ContainsFunc(replicas, func(replica *Replica) bool { return replica.Name == r.User })
	})
}

// StaleWrites returns the writes that a replica sent after it was thawed, but before it had
// listed a resource anew, as it does after every grant.
func (f *Fleet) StaleWrites(replica *Replica, thawed time.Time, resource string) ([]Request, error) {
	lists, err := f.cluster.Audit(func(r Request) bool {
		return r.User == replica.Name && r.Verb == "list" && r.Resource == resource && r.Received.After(thawed)
	})
	if err != nil {
		return nil, err
	}
	writes, err := f.Writes(thawed)
	return slices.DeleteFunc(writes, func(r Request) bool {
		return r.User != replica.Name || len(lists) > 0 && r.Received.After(lists[0].Received)
	}), err
}
