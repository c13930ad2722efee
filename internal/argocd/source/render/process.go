package render

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"time"
)

// ErrWorker marks a failure of the worker process that says nothing about the source.
var ErrWorker = errors.New("the render worker failed")

var errOutOfMemory = errors.New("the worker has outgrown its allowance")

// transferBytes is what the replica may hold of a worker's answers and output, beside the worker's own allowance.
func transferBytes(allowance int64) int64 { return allowance / 4 }

// process is the replica's end of one worker.
type process struct {
	allowance int64
	command   *exec.Cmd
	input     io.Writer
	to        *gob.Encoder
	from      *gob.Decoder
	exited    chan struct{}
}

func start(allowance int64) (*process, error) {
	p := &process{allowance: allowance, exited: make(chan struct{})}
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
	p.command = exec.Command(binary, WorkerFlag, strconv.FormatInt(p.allowance, 10)) //nolint:gosec,noctx // this binary; it outlives the job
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
	p.input, p.to, p.from = input, gob.NewEncoder(input), gob.NewDecoder(output)
	return p.command.Start()
}

func (p *process) run(ctx context.Context, job Job, answers *answerer, timeout time.Duration) ([][]byte, error) {
	encoded, err := json.Marshal(job)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, p.stop)()
	// Once a job is abandoned, its questions are refused until it fails. That is quicker than a new worker.
	var abandoned error
	// Only the worker's own time counts: answers may wait on downloads, which have their own limit.
	for message, left := (ToWorker{Job: encoded}), timeout; ; {
		var reply FromWorker
		begun, timer := time.Now(), time.AfterFunc(left, p.stop)
		if err = p.send(message); err == nil {
			err = p.from.Decode(&reply)
		}
		if inTime := timer.Stop(); err != nil || !inTime {
			return nil, p.failure(ctx, inTime, timeout)
		}
		switch left -= time.Since(begun); {
		case reply.Question == nil && abandoned != nil:
			return nil, abandoned
		case reply.Err != "":
			return nil, errors.New(reply.Err)
		case reply.Question == nil:
			return reply.Objects, nil
		case abandoned == nil:
			reply.Question.MaxBytes = transferBytes(p.allowance)
			if message.Answer, abandoned = answers.answer(*reply.Question); message.Answer.TooLarge {
				abandoned = errOutOfMemory
			}
		}
		if message.Job = nil; abandoned != nil {
			message.Answer = Answer{Err: abandoned.Error()}
		}
	}
}

// send writes an answer's data after the message, since gob would make a copy of it on each side.
func (p *process) send(message ToWorker) error {
	data := message.Answer.Data
	message.Answer.Data, message.DataBytes = nil, len(data)
	err := p.to.Encode(message)
	if err == nil && len(data) > 0 {
		_, err = p.input.Write(data)
	}
	return err
}

func (p *process) failure(ctx context.Context, inTime bool, timeout time.Duration) error {
	p.stop()
	switch state := p.command.ProcessState; {
	case ctx.Err() != nil:
		return ctx.Err()
	case !inTime:
		return fmt.Errorf("rendering took more than %v", timeout)
	case state.ExitCode() == ExitOutOfMemory:
		return errOutOfMemory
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
