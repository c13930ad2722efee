package confine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-dev/flotilla/internal/limit"
)

const (
	// workers is two, and one rule gets one at a time, so that a slow rule holds up only its own users.
	workers = 2
	// A worker that has been idle for idleLife ends.
	idleLife = 5 * time.Minute
	// For banLife a rule is not run again on an object on which it has passed a limit,
	// nor on any object of a namespace in which it has done so maxBreaches times.
	banLife     = time.Minute
	maxBreaches = 3
)

// A Pool starts workers when they are needed. The program must have called ServeIfAsked.
type Pool struct {
	memory *limit.Memory
	rules  *limit.Semaphores
	busy   chan struct{}

	mu     sync.Mutex
	idle   []*worker
	bans   map[banKey]*ban
	closed bool
}

type worker struct {
	*process
	retirement *time.Timer
}

type banKey struct{ rule, namespace string }

type ban struct {
	names map[string]bool
	cause error
}

// NewPool returns a pool whose workers count against memory.
func NewPool(memory *limit.Memory) *Pool {
	return &Pool{memory: memory, rules: limit.NewSemaphores(1), busy: make(chan struct{}, workers), bans: map[banKey]*ban{}}
}

// Run runs a rule on an object, and decodes its result into output.
func (p *Pool) Run(language, source string, object map[string]any, output any) error {
	meta, rule := unstructured.Unstructured{Object: object}, language+":"+source
	release, _ := p.rules.Acquire(context.Background(), rule) // Only a context's end fails it.
	defer release()
	key, name := banKey{rule, meta.GetNamespace()}, meta.GetName()
	if err := p.banned(key, name); err != nil {
		return err
	}
	encoded, err := json.Marshal(object)
	if err != nil {
		return err
	}
	answer, err := p.send(request{Language: language, Source: source, Object: encoded})
	switch {
	case errors.As(err, &limitError{}):
		p.ban(key, name, err)
		return err
	case err != nil:
		return err
	case answer.Err != "":
		return errors.New(answer.Err)
	}
	return kjson.Unmarshal(answer.Output, output)
}

// RunJQ implements [diff.Pool].
func (p *Pool) RunJQ(expression string, object map[string]any, output any) error {
	return p.Run(jq, expression, object, output)
}

func (p *Pool) send(r request) (reply, error) {
	p.busy <- struct{}{}
	defer func() { <-p.busy }()
	w := p.takeIdle()
	if w == nil {
		started, err := start()
		if err != nil {
			return reply{}, fmt.Errorf("starting a worker for it: %w", err)
		}
		w = &worker{process: started}
	}
	var release func()
	answer, err := w.run(r, func() (ok bool) {
		// The caller holds a reservation, and so must not wait for one.
		release, ok = p.memory.TryReserveOutside("", maxMemory)
		return ok
	})
	if release != nil {
		w.stop()
		release()
	} else if err == nil {
		p.putIdle(w)
	}
	return answer, err
}

func (p *Pool) takeIdle() *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		w := p.idle[len(p.idle)-1]
		if p.idle = p.idle[:len(p.idle)-1]; w.retirement.Stop() {
			return w
		}
	}
	return nil
}

func (p *Pool) putIdle(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		w.stop()
		return
	}
	w.retirement = time.AfterFunc(idleLife, w.stop)
	p.idle = append(p.idle, w)
}

func (p *Pool) banned(key banKey, name string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if b := p.bans[key]; b != nil && (b.names[name] || len(b.names) >= maxBreaches) {
		return b.cause
	}
	return nil
}

func (p *Pool) ban(key banKey, name string, cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bans[key] == nil {
		p.bans[key] = &ban{names: map[string]bool{}, cause: cause}
		time.AfterFunc(banLife, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			delete(p.bans, key)
		})
	}
	p.bans[key].names[name] = true
}

// Close ends the workers, each once it is idle.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	for w := p.takeIdle(); w != nil; w = p.takeIdle() {
		w.stop()
	}
}
