package monitoring

func fleetBoard() board {
	return board{name: "fleet", title: "Fleet", labels: fleetVariables(), rows: []row{
		{"Now", []panel{
			{title: "Members", figure: true, queries: one("", "max(flotilla_members{$scope})")},
			{title: "Leaders", help: "Should be 1.", figure: true, queries: one("", "sum(flotilla_leader{$scope})")},
			{
				title: "Unowned slots", help: "Nothing reconciles the objects in these.", figure: true, alarm: true,
				queries: one("", "min(flotilla_slots_unowned{$scope})"),
			},
			{
				title: "Unserved slots", help: "Their holder lacks a controller or a namespace that others serve.", figure: true, alarm: true,
				queries: one("", "max(flotilla_slots_unserved{$scope})"),
			},
			{title: "Moving slots", figure: true, queries: one("", "max(flotilla_slots_moving{$scope})")},
			{
				title: "Busiest ÷ mean", help: "By slots held. Normally under 1.1.", figure: true,
				queries: one("", "max(flotilla_slots_held{$scope}) / avg(flotilla_slots_held{$scope})"),
			},
		}},
		{"Balance", []panel{
			{title: "Slots", help: "Adds up to 1,024.", stacked: true, queries: one("{{pod}}", "sum by (pod) (flotilla_slots_held{$scope})")},
			{title: "Cached objects", stacked: true, queries: one("{{pod}}", "sum by (pod) (flotilla_objects{$scope})")},
			{title: "Reconciles", unit: "ops", stacked: true, queries: one("{{pod}}", rate("flotilla_reconciles_total{$scope}", "pod"))},
			{title: "Queue depth", queries: one("{{pod}}", "sum by (pod) (workqueue_depth{$scope})")},
			{title: "CPU cores", queries: one("{{pod}}", rate("process_cpu_seconds_total{$scope}", "pod"))},
			{title: "Memory", unit: "bytes", queries: one("{{pod}}", "max by (pod) (process_resident_memory_bytes{$scope})")},
		}},
		{"Rebalances", []panel{
			{
				title: "Slots moved", help: "Gained (in) and released (out). A crashed replica releases none.", unit: "ops",
				queries: one("{{direction}}", rate("flotilla_slots_moved_total{$scope}", "direction")),
			},
			{title: "Handover time, 99th percentile", unit: "s", queries: one("{{phase}}", quantile(.99, "flotilla_handover_duration_seconds", "phase"))},
			{title: "Slots out of work", queries: []query{
				{"unowned", "min(flotilla_slots_unowned{$scope})"}, {"moving", "max(flotilla_slots_moving{$scope})"},
			}},
		}},
		{"Membership", []panel{
			{
				title: "Controllers held back", help: "1 while a controller is frozen, or waits for the original that it replaces.",
				queries: one("{{controller}} by {{by}}", "max by (controller, by) (flotilla_controller_held{$scope})"),
			},
			{title: "Leader", help: "A change of colour is a change of leader.", stacked: true, queries: one("{{pod}}", "max by (pod) (flotilla_leader{$scope}) == 1")},
			{title: "Lease age", help: "Time since the last renewal. Normally under 2 s.", unit: "s", queries: one("{{pod}}", "max by (pod) (flotilla_lease_age_seconds{$scope})")},
			{
				title: "Writes refused by the gate", help: "A replica tried to write after it had lost a slot or its Lease.", unit: "ops",
				queries: one("{{pod}}", rate("flotilla_gate_refusals_total{$scope}", "pod")),
			},
		}},
	}}
}
