package monitoring

import "github.com/flotilla-dev/flotilla/metrics"

func fleetBoard() board {
	return board{name: "fleet", title: "Fleet", labels: fleetVariables(), rows: []row{
		{"Now", []panel{
			{title: "Members", figure: true, query: of(metrics.Members).max()},
			{title: "Leaders", help: "Should be 1.", figure: true, query: of(metrics.Leader).sum()},
			{
				title: "Unowned slots", help: "Nothing reconciles the objects in these.", figure: true, alarm: true,
				query: of(metrics.SlotsUnowned).min(),
			},
			{
				title: "Unserved slots", help: "Their holder lacks a controller or a namespace that others serve.", figure: true, alarm: true,
				query: of(metrics.SlotsUnserved).max(),
			},
			{title: "Moving slots", figure: true, query: of(metrics.SlotsMoving).max()},
			{
				title: "Busiest ÷ mean", help: "By slots held. Normally under 1.1.", figure: true,
				query: of(metrics.SlotsHeld).max().op("/", of(metrics.SlotsHeld).avg()),
			},
		}},
		{"Balance", []panel{
			{title: "Slots", help: "Adds up to 1,024.", stacked: true, query: of(metrics.SlotsHeld).sum("pod")},
			{title: "Cached objects", stacked: true, query: of(metrics.Objects).sum("pod")},
			{title: "Reconciles", unit: "ops", stacked: true, query: of(metrics.ReconcilesTotal).rate("pod")},
			{title: "Queue depth", query: of(metrics.QueueDepth).sum("pod")},
			{title: "CPU cores", query: process("process_cpu_seconds_total").rate("pod")},
			{title: "Memory", unit: "bytes", query: process("process_resident_memory_bytes").max("pod")},
		}},
		{"Rebalances", []panel{
			{
				title: "Slots moved", help: "Gained (in) and released (out). A crashed replica releases none.", unit: "ops",
				query: of(metrics.SlotsMoved).rate("direction"),
			},
			{title: "Handover time, 99th percentile", unit: "s", query: quantile(.99, metrics.HandoverDuration, "phase")},
			{title: "Slots out of work", query: of(metrics.SlotsUnowned).min().as("unowned"), second: of(metrics.SlotsMoving).max().as("moving")},
		}},
		{"Membership", []panel{
			{
				title: "Controllers held back", help: "1 while a controller is frozen, or waits for the original that it replaces.",
				query: of(metrics.ControllerHeld).max("controller", "by").as("{{controller}} by {{by}}"),
			},
			{title: "Leader", help: "A change of colour is a change of leader.", stacked: true, query: of(metrics.Leader).max("pod").in("%s == 1")},
			{title: "Lease age", help: "Time since the last renewal. Normally under 2 s.", unit: "s", query: of(metrics.LeaseAge).max("pod")},
			{
				title: "Writes refused by the gate", help: "A replica tried to write after it had lost a slot or its Lease.", unit: "ops",
				query: of(metrics.GateRefusals).rate("pod"),
			},
		}},
	}}
}
