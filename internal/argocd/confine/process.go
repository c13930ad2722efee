package confine

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/prometheus/procfs"
)

// The limits of one rule on one object.
const (
	maxCPU    = time.Second
	maxMemory = 128 << 20
	// usualMemory is part of what a replica takes anyway. A worker that passes it needs room in the budget.
	usualMemory = 64 << 20
	// maxWait covers a busy machine, and one on which a process cannot be measured.
	maxWait = 20 * time.Second

	measureEvery = 5 * time.Millisecond
)

// A limitError is a limit that a rule has passed.
type limitError struct{ error }

// process is the replica's end of one worker.
type process struct {
	command *exec.Cmd
	to      *json.Encoder
	// replies is closed when the worker has ended.
	replies chan reply
}

func start() (*process, error) {
	binary, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &process{command: exec.Command(binary, workerFlag), replies: make(chan reply, 1)} //nolint:gosec,noctx // this binary; it outlives the call
	p.command.Env = []string{"GOMAXPROCS=1"}
	input, err := p.command.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := p.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	p.to = json.NewEncoder(input)
	go func() {
		defer close(p.replies)
		for from := json.NewDecoder(output); ; {
			var next reply
			if from.Decode(&next) != nil {
				_ = p.command.Wait() // Its end is all that matters.
				return
			}
			p.replies <- next
		}
	}()
	select {
	case _, started := <-p.replies:
		if started {
			return p, nil
		}
	case <-time.After(maxWait):
	}
	p.stop()
	return nil, errors.New("it did not answer")
}

// run returns an error, beside the rule's own, only after it has stopped the worker. It calls reserve once at most.
func (p *process) run(r request, reserve func() bool) (answer reply, err error) {
	defer func() {
		if err != nil {
			p.stop()
		}
	}()
	defer time.AfterFunc(maxWait, func() { _ = p.command.Process.Kill() }).Stop()
	if err := p.to.Encode(r); err != nil {
		return answer, fmt.Errorf("its worker has ended: %w", err)
	}
	tick := time.NewTicker(measureEvery)
	defer tick.Stop()
	for began, reserved := time.Duration(-1), false; ; {
		select {
		case answer, alive := <-p.replies:
			if !alive {
				return answer, limitError{errors.New("it has crashed or stalled its worker")}
			}
			return answer, nil
		case <-tick.C:
		}
		cpu, memory := p.measure()
		if began < 0 {
			began = cpu
		}
		if cpu-began > maxCPU {
			return answer, limitError{fmt.Errorf("it ran for more than %v", maxCPU)}
		}
		if memory > maxMemory {
			return answer, limitError{fmt.Errorf("it took more than %d MiB of memory", maxMemory>>20)}
		}
		if memory > usualMemory && !reserved {
			if reserved = reserve(); !reserved {
				// This is no limitError: the rule is within its limits, and there may be room in a moment.
				return answer, fmt.Errorf("it took more than %d MiB of memory, and the replica's budget has no more", usualMemory>>20)
			}
		}
	}
}

// measure is done from outside, since a Go program that copies a huge string does nothing else meanwhile.
// It gives zeros where there is no /proc.
func (p *process) measure() (cpu time.Duration, memory uint64) {
	proc, err := procfs.NewProc(p.command.Process.Pid)
	if err != nil {
		return 0, 0
	}
	stat, _ := proc.Stat()
	status, _ := proc.NewStatus()
	return time.Duration(stat.CPUTime() * float64(time.Second)), status.RssAnon
}

func (p *process) stop() {
	_ = p.command.Process.Kill() // It may have ended already.
	for alive := true; alive; {
		_, alive = <-p.replies
	}
}
