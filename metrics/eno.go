package metrics

const (
	Compositions     Series = "flotilla_compositions"
	SynthesesWaiting Series = "flotilla_syntheses_waiting"
	SynthesesStarted Series = "flotilla_syntheses_started_total"
	SynthesesEnded   Series = "flotilla_syntheses_ended_total"
	SynthesizerHalts Series = "flotilla_synthesizer_halts_total"
)

func compositions() []Definition {
	return []Definition{
		gauge(Compositions, "This replica's Compositions, by the status that kubectl shows.", "status"),
		gauge(SynthesesWaiting, "This replica's Compositions that wait for their turn to be synthesized."),
		counter(SynthesesStarted, "Syntheses that this replica started.", "cause"),
		counter(SynthesesEnded, "Syntheses that this replica saw succeed, fail or be superseded.", "result"),
		counter(SynthesizerHalts, "Rollouts of a Synthesizer that a failure on this replica halted.", "synthesizer"),
	}
}
