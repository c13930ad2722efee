package metrics

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
)

// The series of package shard. Those of its queues have the names that all Kubernetes controllers use.
const (
	Members            Series = "flotilla_members"
	Leader             Series = "flotilla_leader"
	AssignmentEpoch    Series = "flotilla_assignment_epoch"
	LeaseAge           Series = "flotilla_lease_age_seconds"
	SlotsHeld          Series = "flotilla_slots_held"
	SlotsUnowned       Series = "flotilla_slots_unowned"
	SlotsMoving        Series = "flotilla_slots_moving"
	SlotsUnserved      Series = "flotilla_slots_unserved"
	SlotsMoved         Series = "flotilla_slots_moved_total"
	HandoverDuration   Series = "flotilla_handover_duration_seconds"
	GateRefusals       Series = "flotilla_gate_refusals_total"
	QuarantinedObjects Series = "flotilla_quarantined_objects"
	ControllerUp       Series = "flotilla_controller_up"
	ControllerHeld     Series = "flotilla_controller_held"
	NamespacesUnserved Series = "flotilla_namespaces_unserved"
	Objects            Series = "flotilla_objects"
	MemoryBudget       Series = "flotilla_memory_budget_bytes"
	MemoryReserved     Series = "flotilla_memory_reserved_bytes"
	ReconcilesTotal    Series = "flotilla_reconciles_total"
	ReconcileDuration  Series = "flotilla_reconcile_duration_seconds"
	APIRequests        Series = "flotilla_api_requests_total"
	APIReceived        Series = "flotilla_api_received_bytes_total"
	WatchEvents        Series = "flotilla_watch_events_total"
	QueueDepth         Series = "workqueue_depth"
	QueueAdds          Series = "workqueue_adds_total"
	QueueRetries       Series = "workqueue_retries_total"
	QueueWait          Series = "workqueue_queue_duration_seconds"
	QueueWork          Series = "workqueue_work_duration_seconds"
	QueueUnfinished    Series = "workqueue_unfinished_work_seconds"
	QueueLongest       Series = "workqueue_longest_running_processor_seconds"
)

func shardBuckets() []float64 {
	return []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30}
}

func fleet() []Definition {
	return []Definition{
		gauge(Members, "Members of the fleet, as this replica sees it."),
		gauge(Leader, "1 if this replica is the leader."),
		gauge(AssignmentEpoch, "A number that rises with each change of the assignment."),
		gauge(LeaseAge, "Time since this replica sent the last renewal of its Lease that succeeded. It is absent between terms."),
		gauge(SlotsHeld, "Slots in which this replica may write, out of 1,024."),
		gauge(SlotsUnowned, "Slots that no member holds, as this replica sees the fleet."),
		gauge(SlotsMoving, "Slots whose holder has yet to release them, as this replica sees the fleet."),
		gauge(SlotsUnserved, "Slots whose holder lacks a controller or a namespace that other members serve.", "controller"),
		counter(SlotsMoved, "Slots that this replica has gained (`in`) or released (`out`).", "direction"),
		histogram(HandoverDuration, shardBuckets(), "Time to drain slots (`release`), and from a grant until a controller has listed their objects (`acquire`).", "phase"),
		counter(GateRefusals, "Writes that were not sent, because the replica had lost the slot or its Lease."),
		gauge(QuarantinedObjects, "Objects in the whole fleet that are not reconciled, because replicas kept dying while they worked on them."),
	}
}

func work() []Definition {
	queueBuckets := prometheus.ExponentialBuckets(0.001, 4, 10)
	return slices.Concat([]Definition{
		gauge(ControllerUp, "1 if a controller runs, and 0 while it waits for its CRDs or a precondition.", "controller"),
		gauge(ControllerHeld, "1 while a freeze, a guard or another fleet holds a controller back.", "controller", "by"),
		gauge(NamespacesUnserved, "Watched namespaces that this replica cannot read."),
		gauge(Objects, "Roots and children that are cached for this replica's slots.", "kind"),
		gauge(MemoryBudget, "The replica's memory budget, which is GOMEMLIMIT."),
		gauge(MemoryReserved, "The part of the memory budget that work under way has reserved."),
		counter(ReconcilesTotal, "Reconciles, by result: `success`, `error`, `conflict` or `interrupted`.", "controller", "result"),
		histogram(ReconcileDuration, shardBuckets(), "Time that a reconcile takes.", "controller"),
		counter(APIRequests, "Requests to API servers, except those for Leases. The code is 0 if there was no answer.", "verb", "code"),
		counter(APIReceived, "Bytes in the answers of API servers, except those about Leases.", "verb"),
		counter(WatchEvents, "Watch events received.", "kind"),
	}, labelled([]string{"name"},
		gauge(QueueDepth, "Objects that wait in a controller's queue."),
		counter(QueueAdds, "Objects added to a controller's queue."),
		counter(QueueRetries, "Objects set to be tried again after a failure."),
		histogram(QueueWait, queueBuckets, "Time that an object waits for a worker."),
		histogram(QueueWork, queueBuckets, "Time that a worker spends on an object."),
		gauge(QueueUnfinished, "Total time for which the reconciles under way have been running."),
		gauge(QueueLongest, "Time for which the oldest reconcile under way has been running."),
	))
}
