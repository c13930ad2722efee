package render

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"
)

// ErrWorker marks a failure of the worker process that says nothing about the source.
var ErrWorker = errors.New("the render worker failed")

// process is the replica's end of one worker.
type process struct {
	limits     Limits
	command    *exec.Cmd
	to         *gob.Encoder
	from       *gob.Decoder
	exited     chan struct{}
	retirement *time.Timer
}

func start(limits Limits) (*process, error) {
	p := &process{limits: limits, exited: make(chan struct{})}
	if err := p.start(); err != nil {
		return nil, fmt.Errorf("%w to start: %w", ErrWorker, err)
	}
	go func() {
		_ = p.command.Wait() // run reads the exit code
		close(p.exited)
	}()
	return p, nil
}

func (p *process) start() error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	p.command = exec.Command(binary, WorkerFlag, strconv.FormatInt(p.limits.MemoryBytes, 10)) //nolint:gosec,noctx // this binary; it outlives the job
	// With no PATH the tools can start no program, and there is no variable of the replica's to read. Standard error
	// is dropped: templates can print values there.
	p.command.Env = []string{"GOMAXPROCS=2"}
	input, err := p.command.StdinPipe()
	if err != nil {
		return err
	}
	output, err := p.command.StdoutPipe()
	if err != nil {
		return err
	}
	p.to, p.from = gob.NewEncoder(input), gob.NewDecoder(output)
	return p.command.Start()
}

func (p *process) run(ctx context.Context, job Job, ask Ask) ([][]byte, error) {
	encoded, err := json.Marshal(job)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, p.stop)()
	// Only the worker's own time counts: answers may wait on downloads, which have their own limit.
	for message, left := (ToWorker{Job: encoded}), p.limits.Time; ; {
		var reply FromWorker
		begun, timer := time.Now(), time.AfterFunc(left, p.stop)
		if err = p.to.Encode(message); err == nil {
			err = p.from.Decode(&reply)
		}
		if inTime := timer.Stop(); err != nil || !inTime {
			return nil, p.failure(ctx, inTime)
		}
		left -= time.Since(begun)
		if reply.Err != "" {
			return nil, errors.New(reply.Err)
		}
		if reply.Question == nil {
			return reply.Objects, nil
		}
		message = ToWorker{Answer: ask(*reply.Question)}
	}
}

func (p *process) failure(ctx context.Context, inTime bool) error {
	p.stop()
	switch state := p.command.ProcessState; {
	case ctx.Err() != nil:
		return ctx.Err()
	case !inTime:
		return fmt.Errorf("rendering took more than %v", p.limits.Time)
	case state.ExitCode() == ExitOutOfMemory:
		return fmt.Errorf("rendering took more than %d MiB of memory", p.limits.MemoryBytes>>20)
	default:
		return fmt.Errorf("%w: %v", ErrWorker, state)
	}
}

func (p *process) stop() {
	_ = p.command.Process.Kill() // it may have ended already
	<-p.exited
}

func (p *process) ended() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}
