package monitoring

func shardBoard() board {
	return board{name: "shard", title: "Shard", labels: append(fleetVariables(), variable{"shard", "pod"}), rows: []row{
		{"Now", []panel{
			{title: "Slots", figure: true, queries: one("", "max(flotilla_slots_held{$scope})")},
			{title: "Leader", unit: "bool_yes_no", figure: true, queries: one("", "max(flotilla_leader{$scope})")},
			{title: "Lease age", unit: "s", figure: true, queries: one("", "max(flotilla_lease_age_seconds{$scope})")},
			{title: "Controllers running", figure: true, queries: one("", "sum(flotilla_controller_up{$scope})")},
			{
				title: "Controllers waiting", help: "For their CRDs or a precondition. The log says which. Parts for optional kinds, such as Istio's, do not count.", figure: true, alarm: true,
				queries: one("", `sum(1 - flotilla_controller_up{$scope,controller!~".+-.+"})`),
			},
			{title: "Uptime", unit: "s", figure: true, queries: one("", "time() - max(process_start_time_seconds{$scope})")},
		}},
		{"Work", []panel{
			{title: "Objects", stacked: true, queries: one("{{kind}}", "sum by (kind) (flotilla_objects{$scope})")},
			{title: "Queue depth", queries: one("{{name}}", "sum by (name) (workqueue_depth{$scope})")},
			{title: "Queue wait, 99th percentile", unit: "s", queries: one("{{name}}", quantile(.99, "workqueue_queue_duration_seconds", "name"))},
			{title: "Reconciles", unit: "ops", stacked: true, queries: one("{{controller}} {{result}}", rate("flotilla_reconciles_total{$scope}", "controller, result"))},
			{title: "Reconcile time", unit: "s", queries: []query{
				{"{{controller}} median", quantile(.5, "flotilla_reconcile_duration_seconds", "controller")},
				{"{{controller}} 99th", quantile(.99, "flotilla_reconcile_duration_seconds", "controller")},
			}},
			{title: "Reconcile errors", unit: "ops", queries: one("{{controller}}",
				rate(`flotilla_reconciles_total{$scope,result="error"}`, "controller")+" or 0 * "+rate("flotilla_reconciles_total{$scope}", "controller"))},
		}},
		{"API server", []panel{
			{title: "Requests", help: "Leases aside.", unit: "reqps", stacked: true, queries: one("{{verb}} {{code}}", rate("flotilla_api_requests_total{$scope}", "verb, code"))},
			{title: "Watch events", unit: "ops", stacked: true, queries: one("{{kind}}", rate("flotilla_watch_events_total{$scope}", "kind"))},
			{title: "Received", unit: "Bps", stacked: true, queries: one("{{verb}}", rate("flotilla_api_received_bytes_total{$scope}", "verb"))},
		}},
		{"Ownership", []panel{
			{title: "Slots held", queries: one("held", "max(flotilla_slots_held{$scope})")},
			{title: "Handover time, 99th percentile", unit: "s", queries: one("{{phase}}", quantile(.99, "flotilla_handover_duration_seconds", "phase"))},
			{title: "Writes refused by the gate", unit: "ops", queries: one("refused", rate("flotilla_gate_refusals_total{$scope}", "pod"))},
		}},
		{"Process", []panel{
			{title: "CPU cores", queries: one("used", rate("process_cpu_seconds_total{$scope}", "pod"))},
			{title: "Memory", unit: "bytes", queries: []query{
				{"resident", "max(process_resident_memory_bytes{$scope})"}, {"heap", "max(go_memstats_heap_inuse_bytes{$scope})"},
			}},
			{title: "Goroutines", queries: one("goroutines", "max(go_goroutines{$scope})")},
		}},
	}}
}
