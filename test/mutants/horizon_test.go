package mutants_test

const (
	unit      = "./election"
	ownership = "shard/internal/ownership/"
)

// horizonMutants take out what lets a crash cost 3 s and a write take 30 s.
var horizonMutants = []mutant{
	{"G1 a probe is believed before the horizon", "election/probe.go", " || view.taken.Sub(seen.at) < seen.horizon.Writes.Duration", "", simulation, "TestAProbeThatLies"},
	{"G1 a slow write is not published first", "election/writes.go", " && wr.covered.Sub(now) >= longestRequest", "", unit, "TestWritesThatOutlastTheHorizon"},
	{"G1 a slow write under way is not published", "election/writes.go", "h.Slow.add(wr.permit.share, covering(wr.deadline.Sub(now)))", "", unit, "TestEveryRenewalCovers"},
	{"G1 a shrinking horizon drops a write", "election/writes.go", "quick = max(quick, covering(wr.deadline.Sub(now)))", "", unit, "TestAHorizonThatShrinks"},
	{"G1 a shrinking horizon binds only when answered", "election/writes.go", "w.until = earlier(w.until, now.Add(usable(quick)))", "", unit, "TestAHorizonThatShrinks"},
	{"G1 a revocation forgets slow writes", "election/leader.go", "view.slowWrites(seen)", "slowWrites{}", simulation, "TestASlowWriteHoldsUp"},
	{"G1 a goodbye forgets slow writes", "election/lock.go", "l.writes.remaining()", "slowWrites{}", simulation, "TestASlowWriteHoldsUp"},
	{"G1 a deletion forgets slow writes", "election/roster.go", "h.Slow.Shares, now", "nil, now", simulation, "TestASlowWriteHoldsUp"},
	{"G1 a drain forgets slow writes", ownership + "holder.go", "case !busy.Empty():", "case false:", simulation, "TestASlowWriteHoldsUp"},
	{"G1 a new assignment forgets slow writes", ownership + "plan.go", "free = free.Minus(note.Draining.Busy)", "", simulation, "TestASlowWriteHoldsUp"},
	{"G1 the identity has only the Lease duration", "election/view.go", "v.watched >= term.duration()", "v.watched >= term.duration()-65*time.Second", simulation, "TestALeaderThatNeverSaw"},
	{"G1 a member keeps what it saw from a new leader", ownership + "holder.go", "!followed.Open && !view.Quiet()", "false", simulation, "TestALeaderThatNeverSaw"},
	{"G1 a horizon from before a gap is believed", "election/roster.go", " && how == inOrder", "", unit, "TestAHorizonFromBeforeAGap"},
	{"G1 an old copy's horizon is believed", "election/roster.go", "!s.lease.Spec.RenewTime.Before(lease.Spec.RenewTime)", "false", simulation, "TestAnOldCopyOfALease"},
	{"G1 an earlier term's horizon is believed", "election/horizon.go", " || h.Term != holder(lease)", "", unit, "TestStoredHorizon"},
	{"G2 no probes", "election/leader.go", "gone && reached ||", "gone && reached && false ||", simulation, "TestACrashCostsOneHorizon"},
	{"G2 a silent probe is a death", "election/probe.go", "errors.Is(err, syscall.ECONNREFUSED) ||", "errors.Is(err, syscall.ECONNREFUSED) || err != nil ||", simulation, "TestAMemberThatIsOnlyBusy"},
	{"G2 a refusal counts without an earlier answer", "election/leader.go", "gone && reached ||", "gone && (reached || true) ||", simulation, "TestRefusedProbes"},
	{"G2 a slow renewal is given up", "election/request.go", "context.WithTimeout(ctx, longestRequest)", "context.WithTimeout(ctx, interval)", simulation, "TestSlowLeaseWrites"},
	{"G2 the horizon ignores slow renewals", "election/horizon.go", "l.write()*3/2+2*l.renewal()", "l.write()*3/2", simulation, "TestSlowLeaseWrites"},
	{"G4 every write is repeated", "election/gate.go", " || !repeatable(request)", "", unit, "TestWritesThatOutlastTheHorizon"},
	{"G7 a write that timed out is not repeated", "election/gate.go", "if !timedOut {", "if !timedOut || true {", unit, "TestWritesThatOutlastTheHorizon"},
	{"G7 a slow write holds up a whole drain", "election/permit.go", "wr.permit.closed && !wr.slow", "wr.permit.closed", simulation, "TestASlowWriteHoldsUp"},
}
