package monitoring

import "github.com/flotilla-dev/flotilla/metrics"

func shardBoard() board {
	return board{name: "shard", title: "Shard", labels: append(fleetVariables(), variable{"shard", "pod"}), rows: []row{
		{"Now", []panel{
			{title: "Slots", figure: true, query: of(metrics.SlotsHeld).max()},
			{title: "Leader", unit: "bool_yes_no", figure: true, query: of(metrics.Leader).max()},
			{title: "Lease age", unit: "s", figure: true, query: of(metrics.LeaseAge).max()},
			{title: "Controllers running", figure: true, query: of(metrics.ControllerUp).sum()},
			{
				title: "Controllers waiting", help: "For their CRDs or a precondition. The log says which. Parts for optional kinds, such as Istio's, do not count.", figure: true, alarm: true,
				query: of(metrics.ControllerUp, `controller!~".+-.+"`).in("1 - %s").sum(),
			},
			{title: "Uptime", unit: "s", figure: true, query: process("process_start_time_seconds").max().in("time() - %s")},
		}},
		{"Work", []panel{
			{title: "Objects", stacked: true, query: of(metrics.Objects).sum("kind")},
			{title: "Queue depth", query: of(metrics.QueueDepth).sum("name")},
			{title: "Queue wait, 99th percentile", unit: "s", query: quantile(.99, metrics.QueueWait, "name")},
			{title: "Reconciles", unit: "ops", stacked: true, query: of(metrics.ReconcilesTotal).rate("controller", "result")},
			{
				title: "Reconcile time", unit: "s",
				query:  quantile(.5, metrics.ReconcileDuration, "controller").as("{{controller}} median"),
				second: quantile(.99, metrics.ReconcileDuration, "controller").as("{{controller}} 99th"),
			},
			{
				title: "Reconcile errors", unit: "ops",
				query: of(metrics.ReconcilesTotal, `result="error"`).rate("controller").op("or", of(metrics.ReconcilesTotal).rate("controller").in("0 * %s")),
			},
		}},
		{"API server", []panel{
			{title: "Requests", help: "Leases aside.", unit: "reqps", stacked: true, query: of(metrics.APIRequests).rate("verb", "code")},
			{title: "Watch events", unit: "ops", stacked: true, query: of(metrics.WatchEvents).rate("kind")},
			{title: "Received", unit: "Bps", stacked: true, query: of(metrics.APIReceived).rate("verb")},
		}},
		{"Ownership", []panel{
			{title: "Slots held", query: of(metrics.SlotsHeld).max().as("held")},
			{title: "Handover time, 99th percentile", unit: "s", query: quantile(.99, metrics.HandoverDuration, "phase")},
			{title: "Writes refused by the gate", unit: "ops", query: of(metrics.GateRefusals).rate("pod").as("refused")},
		}},
		{"Process", []panel{
			{title: "CPU cores", query: process("process_cpu_seconds_total").rate("pod").as("used")},
			{
				title: "Memory", unit: "bytes",
				query: process("process_resident_memory_bytes").max().as("resident"), second: process("go_memstats_heap_inuse_bytes").max().as("heap"),
			},
			{title: "Goroutines", query: process("go_goroutines").max().as("goroutines")},
		}},
	}}
}
